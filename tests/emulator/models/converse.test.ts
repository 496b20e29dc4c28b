import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { test } from "node:test";
import { ConverseCommand, ConverseStreamCommand } from "@aws-sdk/client-bedrock-runtime";
import {
  assistant,
  CACHE,
  CLAUDE,
  codec,
  collect,
  connect,
  doc,
  HI,
  IMAGE,
  type Json,
  NOVA,
  outputConfig,
  result,
  saying,
  tool,
  user,
  wire,
} from "./_support.ts";

test("Converse runs a tool loop for the real client", async (t) => {
  const { client } = await connect(
    t,
    saying({ reasoning: "Look it up.", toolUse: { name: "weather", input: { city: "Oslo" } } }, { text: "Sunny." }),
  );
  const request = { modelId: CLAUDE, messages: [user("Weather?")], toolConfig: { tools: [tool("weather")] } };
  const first: Json = await client.send(new ConverseCommand(request));
  const [reasoning, { toolUse }] = first.output.message.content;
  assert.equal(first.stopReason, "tool_use");
  assert.deepEqual(reasoning.reasoningContent.reasoningText, {
    text: "Look it up.",
    signature: "mock-reasoning-signature",
  });
  assert.match(toolUse.toolUseId, /^tooluse_[A-Za-z0-9]{22}$/);
  assert.deepEqual(toolUse.input, { city: "Oslo" });

  request.messages.push(first.output.message, user(result(toolUse.toolUseId, { text: "sun" })));
  const second = await client.send(new ConverseCommand(request));
  assert.deepEqual([second.output?.message, second.stopReason], [assistant("Sunny."), "end_turn"]);
  assert.ok(second.$metadata.requestId);
});

test("Converse takes any model ID or ARN, encoded or not", async () => {
  const emulator = wire();
  const arn = "arn:aws:bedrock:us-east-1:123456789012:application-inference-profile/abc";
  for (const id of ["my-model", NOVA, arn]) {
    for (const sent of [id, encodeURIComponent(id)]) {
      assert.equal((await emulator.post(`/model/${sent}/converse`, HI)).status, 200);
      assert.equal(emulator.requests().at(-1)!.ids!.modelId, id);
    }
  }
});

test("ConverseStream sends its events in live Bedrock's order", async (t) => {
  const toolUse = { name: "weather", input: { city: "Oslo" }, toolUseId: "t1" };
  const { client } = await connect(t, saying({ reasoning: "Hm", text: "Hello", chunkSize: 3, toolUse }));
  const { stream } = await client.send(new ConverseStreamCommand({ modelId: CLAUDE, ...HI }));
  const delta = (contentBlockIndex: number, delta: Json) => ({ contentBlockDelta: { contentBlockIndex, delta } });
  const stop = (contentBlockIndex: number) => ({ contentBlockStop: { contentBlockIndex } });
  assert.deepEqual(await collect(stream), [
    { messageStart: { role: "assistant" } },
    delta(0, { reasoningContent: { text: "Hm" } }),
    delta(0, { reasoningContent: { signature: "mock-reasoning-signature" } }),
    stop(0),
    delta(1, { text: "Hel" }),
    delta(1, { text: "lo" }),
    stop(1),
    {
      contentBlockStart: {
        contentBlockIndex: 2,
        start: { toolUse: { toolUseId: "t1", name: "weather", type: "tool_use" } },
      },
    },
    delta(2, { toolUse: { input: "" } }),
    delta(2, { toolUse: { input: '{"city":' } }),
    delta(2, { toolUse: { input: '"Oslo"}' } }),
    stop(2),
    { messageStop: { stopReason: "tool_use" } },
    { metadata: { usage: { inputTokens: 4, outputTokens: 6, totalTokens: 10 }, metrics: { latencyMs: 0 } } },
  ]);
});

test("ConverseStream pads each payload, and orders each frame's headers", async () => {
  const emulator = wire(saying({ text: "x".repeat(100), chunkSize: 1 }));
  const pads = (await emulator.stream("converse-stream", HI)).map((event) => Object.values<Json>(event)[0].p);
  const alphabet = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789";
  assert.ok(pads.every((pad) => alphabet.startsWith(pad) && pad.length >= 2 && pad.length <= 61));
  assert.ok(new Set(pads).size > 10);

  const response = await emulator.post(`/model/${NOVA}/converse-stream`, HI);
  const bytes = Buffer.from(await response.arrayBuffer());
  assert.equal(response.headers.get("content-type"), "application/vnd.amazon.eventstream");
  const { headers } = codec.decode(bytes.subarray(0, bytes.readUInt32BE()));
  assert.deepEqual(Object.keys(headers), [":event-type", ":content-type", ":message-type"]);
});

test("ConverseStream keeps characters whole, and sends scripted chunks as they are", async () => {
  const deltas = async (turn: Json, body = HI) =>
    (await wire(saying(turn)).stream("converse-stream", body)).flatMap((e) => e.contentBlockDelta?.delta.text ?? []);
  assert.deepEqual(await deltas({ text: "a😀😀b", chunkSize: 2 }), ["a😀", "😀b"]);
  assert.deepEqual(await deltas({ chunks: ["He", "", "llo"] }), ["He", "", "llo"]);
  assert.deepEqual(await deltas({ chunks: ["ab", "c😀", "d"] }, { ...HI, inferenceConfig: { maxTokens: 1 } }), [
    "ab",
    "c",
  ]);
});

test("Converse counts cache tokens in the total, and not in the input", async () => {
  const usage = { inputTokens: 2, outputTokens: 5, cacheReadInputTokens: 1322 };
  const scripted = await wire(saying({ text: "x", usage })).call("converse", HI);
  assert.deepEqual([scripted.usage.totalTokens, scripted.usage.cacheWriteInputTokens], [1329, 0]);

  const plain = await wire().call("converse", HI, NOVA);
  assert.deepEqual(plain.usage, { inputTokens: 4, outputTokens: 1, totalTokens: 5, serverToolUsage: {} });
  const cached = await wire().call("converse", { messages: [user("hi", CACHE)] }, NOVA);
  assert.deepEqual([cached.usage.cacheReadInputTokens, cached.usage.cacheWriteInputTokens], [0, 0]);
});

test("Converse cuts text at maxTokens, and drops tool calls", async () => {
  const emulator = wire(saying({ text: "123456789", toolUse: { name: "weather" } }));
  const cut = await emulator.call("converse", { ...HI, inferenceConfig: { maxTokens: 2 } });
  assert.deepEqual([cut.output.message, cut.stopReason, cut.usage.outputTokens], [
    assistant("12345678"),
    "max_tokens",
    2,
  ]);
  assert.equal((await emulator.call("converse", { ...HI, inferenceConfig: { maxTokens: 3 } })).stopReason, "tool_use");
});

test("Converse gives json in the form that the call asks for", async () => {
  const emulator = wire(saying({ json: { n: 1 } }));
  assert.equal(await emulator.text(), '{"n":1}');
  assert.equal(await emulator.text({ ...HI, ...outputConfig({ type: "object" }) }), '{"n":1}');
  for (
    const [names, toolChoice, expected] of [
      [["a", "b"], { tool: { name: "b" } }, "b"],
      [["a", "json"], { any: {} }, "json"],
      [["a", "b"], { any: {} }, "a"],
    ] as const
  ) {
    const answer = await emulator.call("converse", {
      ...HI,
      toolConfig: { tools: names.map((n) => tool(n)), toolChoice },
    });
    const [{ toolUse }] = answer.output.message.content;
    assert.deepEqual([toolUse.name, toolUse.input, answer.stopReason], [expected, { n: 1 }, "tool_use"]);
  }
});

test("Converse reports a guardrail, with a trace when it is asked for or scripted", async () => {
  const guarded = (trace: string) => ({
    ...HI,
    guardrailConfig: { guardrailIdentifier: "g1", guardrailVersion: "1", trace },
  });
  const emulator = wire(saying({ guardrail: true, text: "hidden", toolUse: { name: "weather" } }));
  const quiet = await emulator.call("converse", guarded("disabled"));
  assert.deepEqual(quiet.output.message, assistant("Sorry, the model cannot answer this question."));
  assert.deepEqual([quiet.stopReason, quiet.trace], ["guardrail_intervened", undefined]);
  const { metadata } = (await emulator.stream("converse-stream", guarded("enabled_full"))).at(-1);
  assert.deepEqual(metadata.trace.guardrail.inputAssessment.g1.topicPolicy.topics, [
    { name: "Medical Advice", type: "DENY", action: "BLOCKED", detected: true },
  ]);

  const trace = { guardrail: { actionReason: "Mine" } };
  const own = await wire(saying({ guardrail: { text: "No.", trace } })).call("converse", HI);
  assert.deepEqual([own.output.message, own.trace], [assistant("No."), trace]);
  const passed = (await wire().call("converse", guarded("enabled"))).trace.guardrail;
  assert.deepEqual([passed.actionReason, passed.outputAssessments.g1.length], ["No action.", 1]);
});

test("Converse takes a scripted stop reason, and echoes the tier and latency", async () => {
  const asked = { serviceTier: { type: "flex" }, performanceConfig: { latency: "optimized" } };
  const { stopReason, output, serviceTier, performanceConfig } = await wire(saying({ stopReason: "content_filtered" }))
    .call("converse", { ...HI, ...asked });
  assert.deepEqual([stopReason, output.message.content], ["content_filtered", []]);
  assert.deepEqual({ serviceTier, performanceConfig }, asked);
});

test("Converse draws tool use IDs from the seed", async () => {
  const id = async (seed: number) =>
    (await wire({ ...saying({ toolUse: { name: "a" } }), seed }).call("converse", HI)).output.message.content[0].toolUse
      .toolUseId;
  assert.equal(await id(1), await id(1));
  assert.notEqual(await id(1), await id(2));
});

test("Converse journals the facts of a call, and logs one line", async () => {
  const emulator = wire(saying({ json: {}, usage: { inputTokens: 7 } }));
  await emulator.call("converse", {
    messages: [user("secret", CACHE, IMAGE, doc("notes"))],
    toolConfig: { tools: [tool("a"), tool("b")], toolChoice: { any: {} } },
    guardrailConfig: { guardrailIdentifier: "g1", guardrailVersion: "1" },
  });
  assert.deepEqual(emulator.requests()[0]!.ids, {
    modelId: CLAUDE,
    script: "only",
    tools: "a,b",
    flags: "cachePoint,guardrail,document,image,structured:tool",
    stopReason: "tool_use",
    toolUse: "a",
    inputTokens: "7",
    outputTokens: "1",
  });
  assert.deepEqual(emulator.logs().map(({ source, message }) => [source, message]), [
    ["model", `Converse ${CLAUDE}: script "only" turn 0, tool_use a, 7 tokens in and 1 out`],
  ]);
});

test("Converse steps the clock by autoAdvance before each call", async () => {
  const emulator = wire();
  await emulator.post("/__admin/clock", { now: 0, frozen: true, autoAdvance: "1s" });
  await emulator.text();
  await emulator.text();
  assert.deepEqual(emulator.logs().map(({ at }) => at), [1000, 2000]);
});
