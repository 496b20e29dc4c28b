import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { test } from "node:test";
import { InvokeModelCommand, InvokeModelWithResponseStreamCommand } from "@aws-sdk/client-bedrock-runtime";
import { CLAUDE, CLAUDE_HI, collect, connect, HI, type Json, NOVA, saying, wire } from "./_support.ts";

const TITAN = "amazon.titan-text-express-v1";
const COMMAND_R = "cohere.command-r-v1:0";
const PROFILE = "arn:aws:bedrock:us-east-1:123456789012:application-inference-profile/abc";

test("InvokeModel answers the real client in each family's body", async (t) => {
  const { client } = await connect(t, {
    scripts: [{ id: "a", match: { lastUserText: "hi" }, turns: [{ text: "Hello" }] }],
  });
  const content = [{ text: "Hello" }];
  for (
    const [modelId, body, expected] of [
      [CLAUDE, CLAUDE_HI, {
        type: "message",
        role: "assistant",
        model: "claude-sonnet-4-5-20250929",
        content: [{ type: "text", text: "Hello" }],
        stop_reason: "end_turn",
        stop_sequence: null,
        usage: { input_tokens: 4, cache_creation_input_tokens: 0, cache_read_input_tokens: 0, output_tokens: 2 },
      }],
      [NOVA, HI, {
        output: { message: { role: "assistant", content } },
        stopReason: "end_turn",
        usage: {
          inputTokens: 4,
          outputTokens: 2,
          totalTokens: 6,
          cacheReadInputTokenCount: 0,
          cacheWriteInputTokenCount: 0,
        },
      }],
      [TITAN, { inputText: "hi" }, {
        inputTextTokenCount: 4,
        results: [{ tokenCount: 2, outputText: "Hello", completionReason: "FINISH" }],
      }],
      ["us.meta.llama3-2-1b-instruct-v1:0", { prompt: "hi" }, {
        generation: "Hello",
        prompt_token_count: 4,
        generation_token_count: 2,
        stop_reason: "stop",
      }],
      ["mistral.mistral-7b-instruct-v0:2", { prompt: "hi" }, { outputs: [{ text: "Hello", stop_reason: "stop" }] }],
      [COMMAND_R, { message: "hi" }, {
        text: "Hello",
        chat_history: [{ role: "USER", message: "hi" }, { role: "CHATBOT", message: "Hello" }],
        finish_reason: "COMPLETE",
      }],
    ] as [string, Json, Json][]
  ) {
    const response = await client.send(new InvokeModelCommand({ modelId, body: JSON.stringify(body) }));
    const { id: _id, response_id: _response, generation_id: _generation, ...answer } = JSON.parse(
      response.body.transformToString(),
    );
    assert.deepEqual(answer, expected);

    const stream = await client.send(new InvokeModelWithResponseStreamCommand({ modelId, body: JSON.stringify(body) }));
    const last = JSON.parse(Buffer.from((await collect(stream.body)).at(-1).chunk.bytes).toString());
    const { inputTokenCount, outputTokenCount } = last["amazon-bedrock-invocationMetrics"];
    assert.deepEqual([stream.contentType, inputTokenCount, outputTokenCount], ["application/json", 4, 2]);
  }
});

test("InvokeModel puts the token counts in its headers", async () => {
  const { headers } = await wire(saying({ text: "x", usage: { cacheReadInputTokens: 9 } })).post(
    `/model/${CLAUDE}/invoke`,
    CLAUDE_HI,
  );
  const names = ["input-token-count", "output-token-count", "invocation-latency", "cache-read-input-token-count"];
  assert.deepEqual(names.map((name) => headers.get(`x-amzn-bedrock-${name}`)), ["4", "1", "0", "9"]);
});

test("InvokeModel honours each family's limit on tokens, in its own words", async () => {
  const emulator = wire(saying({ text: "123456789" }));
  const call = (modelId: string, body: Json) => emulator.call("invoke", body, modelId);
  assert.deepEqual([
    (await call(CLAUDE, { ...CLAUDE_HI, max_tokens: 1 })).stop_reason,
    (await call(NOVA, { ...HI, inferenceConfig: { max_new_tokens: 1 } })).stopReason,
    (await call(TITAN, { inputText: "x", textGenerationConfig: { maxTokenCount: 1 } })).results[0].completionReason,
    (await call("meta.llama3-8b-instruct-v1:0", { prompt: "x", max_gen_len: 1 })).stop_reason,
    (await call("mistral.mistral-7b-instruct-v0:2", { prompt: "x", max_tokens: 1 })).outputs[0].stop_reason,
    (await call(COMMAND_R, { message: "x", max_tokens: 1 })).finish_reason,
  ], ["max_tokens", "max_tokens", "LENGTH", "length", "length", "MAX_TOKENS"]);
});

test("InvokeModel finds the family by the body where an ARN hides the model, and else refuses", async () => {
  const emulator = wire();
  assert.match((await emulator.call("invoke", CLAUDE_HI, PROFILE)).id, /^msg_bdrk_[A-Za-z0-9]{24}$/);
  assert.equal((await emulator.call("invoke", { inputText: "x" }, PROFILE)).embedding.length, 1024);
  const { status, message } = await emulator.call("invoke", { prompt: "x" }, "ai21.j2-ultra-v1");
  assert.deepEqual([status, message], [400, "The provided model identifier is invalid."]);
});

test("InvokeModel runs tool loops in the bodies of Command R and of chat models", async () => {
  const emulator = wire(saying({ toolUse: { name: "weather", input: { a: 1 } } }, {
    expectToolResult: { name: "weather", text: "sun" },
    text: "Sunny.",
  }));
  const first = await emulator.call("invoke", { message: "hi", tools: [{ name: "weather" }] }, COMMAND_R);
  assert.deepEqual(first.tool_calls, [{ name: "weather", parameters: { a: 1 } }]);
  const tool_results = [{ call: first.tool_calls[0], outputs: [{ sky: "sun" }] }];
  for (const body of [{ message: "hi" }, { message: "", chat_history: first.chat_history }]) {
    assert.equal((await emulator.call("invoke", { ...body, tool_results }, COMMAND_R)).text, "Sunny.");
  }

  const messages: Json[] = [{ role: "system", content: "Be brief" }, { role: "user", content: "hi" }];
  const chat = async () => (await emulator.call("invoke", { messages }, "mistral.mistral-large-2407-v1:0")).choices[0];
  const { message, finish_reason } = await chat();
  assert.deepEqual([finish_reason, message.tool_calls[0].function], ["tool_calls", {
    name: "weather",
    arguments: '{"a":1}',
  }]);
  messages.push(message, { role: "tool", tool_call_id: message.tool_calls[0].id, content: "sun" });
  assert.equal((await chat()).message.content, "Sunny.");
});

test("InvokeModel reports a guardrail beside the family's body", async () => {
  const headers = { "x-amzn-bedrock-guardrailidentifier": "g1", "x-amzn-bedrock-trace": "ENABLED" };
  const call = async (turn: Json) =>
    await (await wire(saying(turn)).post(`/model/${CLAUDE}/invoke`, CLAUDE_HI, headers)).json();
  const blocked = await call({ guardrail: true });
  assert.deepEqual([blocked.stop_reason, blocked["amazon-bedrock-guardrailAction"]], ["refusal", "INTERVENED"]);
  assert.equal(blocked["amazon-bedrock-trace"].guardrail.input.g1.topicPolicy.topics[0].action, "BLOCKED");
  assert.equal((await call({ text: "x" }))["amazon-bedrock-guardrailAction"], "NONE");
});
