import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { test } from "node:test";
import { BedrockAgentCoreClient, InvokeHarnessCommand } from "@aws-sdk/client-bedrock-agentcore";
import { ApplyGuardrailCommand, ConverseCommand, CountTokensCommand } from "@aws-sdk/client-bedrock-runtime";
import { startEmulator } from "../../_support.ts";
import { CLAUDE, CLAUDE_HI, collect, connect, HI, type Json, saying, tool, user, wire } from "./_support.ts";

test("InvokeHarness streams a scripted turn to the real client", async (t) => {
  const server = await startEmulator(t, {
    scripts: [{
      id: "a",
      match: { operation: "InvokeHarness", modelId: "*harness/intake*", systemText: "nurse", toolsInclude: ["lookup"] },
      turns: [{
        reasoning: "Hm",
        toolResult: [{ json: { ok: true } }],
        toolUse: { name: "lookup", input: { long: "x".repeat(20) } },
      }],
    }],
  });
  const client = new BedrockAgentCoreClient(server.clientConfig);
  t.after(() => client.destroy());
  const { stream } = await client.send(
    new InvokeHarnessCommand({
      harnessArn: "arn:aws:bedrock-agentcore:us-east-1:123456789012:harness/intake-0123456789",
      runtimeSessionId: "s".repeat(33),
      systemPrompt: [{ text: "You are a nurse" }],
      tools: [{ type: "inline_function", name: "lookup" }],
      ...HI,
    }),
  );
  const events = await collect(stream);
  assert.deepEqual(events.flatMap((event) => event.contentBlockDelta?.delta ?? []), [
    { reasoningContent: { text: "Hm" } },
    { toolResult: [{ json: { ok: true } }] },
    { toolUse: { input: `{"long":"${"x".repeat(20)}"}` } },
  ]);
  assert.equal(events.find((event) => event.contentBlockStart).contentBlockStart.start.toolResult.status, "success");
  assert.equal(events.at(-2).messageStop.stopReason, "tool_use");
});

test("InvokeHarness echoes the session, and needs an ARN and messages", async () => {
  const header = "x-amzn-bedrock-agentcore-runtime-session-id";
  const emulator = wire();
  assert.equal(
    (await emulator.post("/harnesses/invoke?harnessArn=h", HI, { [header]: "s1" })).headers.get(header),
    "s1",
  );
  assert.match((await (await emulator.post("/harnesses/invoke", HI)).json()).message, /harnessArn is required/);
  assert.match(
    (await (await emulator.post("/harnesses/invoke?harnessArn=h", {})).json()).message,
    /messages is required/,
  );
});

test("CountTokens agrees with the usage of the same prompt, and spends no script", async (t) => {
  const { server, client } = await connect(t, saying({ text: "x" }));
  const count = async (input: Json) =>
    (await client.send(new CountTokensCommand({ modelId: CLAUDE, input }))).inputTokens;
  const prompt = {
    messages: [user("What is the weather?")],
    system: [{ text: "Be brief" }],
    toolConfig: { tools: [tool("a")] },
  };
  const counted = await count({ converse: prompt });
  assert.equal(await count({ invokeModel: { body: Buffer.from(JSON.stringify(CLAUDE_HI)) } }), 4);
  assert.equal(await count({ invokeModel: { body: Buffer.from("12 bytes {{{") } }), 3);
  assert.equal(server.stats().calls, 0);
  assert.equal(counted, (await client.send(new ConverseCommand({ modelId: CLAUDE, ...prompt }))).usage?.inputTokens);
});

test("ApplyGuardrail intervenes when a script says so", async (t) => {
  const assessment = { wordPolicy: { customWords: [{ match: "darn", action: "BLOCKED" }], managedWordLists: [] } };
  const trace = { guardrail: { inputAssessment: { g1: assessment } } };
  const { client } = await connect(t, {
    scripts: [
      {
        id: "topic",
        match: { operation: "ApplyGuardrail", modelId: "g1", lastUserText: "dose" },
        turns: [{ guardrail: { text: "No." } }],
      },
      { id: "word", match: { lastUserText: "darn" }, turns: [{ guardrail: { trace } }] },
    ],
  });
  const apply = (text: string) =>
    client.send(
      new ApplyGuardrailCommand({
        guardrailIdentifier: "g1",
        guardrailVersion: "1",
        source: "INPUT",
        content: [{ text: { text } }],
      }),
    );
  const passed = await apply("Hello");
  assert.deepEqual([passed.action, passed.actionReason, passed.outputs], ["NONE", "No action.", []]);
  assert.deepEqual(passed.guardrailCoverage, { textCharacters: { guarded: 5, total: 5 } });
  const blocked = await apply("What dose?");
  assert.deepEqual([blocked.action, blocked.actionReason, blocked.outputs], [
    "GUARDRAIL_INTERVENED",
    "Guardrail blocked.",
    [{ text: "No." }],
  ]);
  assert.equal(blocked.assessments?.[0]?.topicPolicy?.topics?.[0]?.action, "BLOCKED");
  assert.deepEqual((await apply("darn")).assessments, [assessment]);
});
