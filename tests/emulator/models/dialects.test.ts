import assert from "node:assert/strict";
import { test } from "node:test";
import { CLAUDE, CLAUDE_HI, HI, type Json, NOVA, saying, user, wire } from "./_support.ts";

const CLAUDE_3 = "anthropic.claude-3-haiku-20240307-v1:0";

test("Converse signs reasoning, types tool calls and reports an unused cache only where the model does", async () => {
  const emulator = wire(saying({ reasoning: "Hm", toolUse: { name: "weather" } }));
  for (
    const [modelId, expected] of [
      [CLAUDE, [true, "tool_use", 0]],
      [CLAUDE_3, [true, undefined, undefined]],
      ["qwen.qwen3-32b-v1:0", [false, undefined, undefined]],
      ["my-model", [true, undefined, undefined]],
    ] as const
  ) {
    const { output, usage } = await emulator.call("converse", HI, modelId);
    const [{ reasoningContent }, { toolUse }] = output.message.content;
    const signed = "signature" in reasoningContent.reasoningText;
    assert.deepEqual([signed, toolUse.type, usage.cacheReadInputTokens], expected, modelId);
  }
  assert.ok(!("cacheReadInputTokens" in (await emulator.stream("converse-stream", HI)).at(-1).metadata.usage));
});

test("Converse details Claude's write to the cache, with the lifetime that the call asked for", async () => {
  const emulator = wire(saying({ usage: { cacheWriteInputTokens: 9 } }));
  const body = { messages: [user("hi", { cachePoint: { type: "default", ttl: "1h" } })] };
  assert.deepEqual((await emulator.call("converse", body)).usage.cacheDetails, [{ inputTokens: 9, ttl: "1h" }]);
  assert.equal((await emulator.call("converse", body, NOVA)).usage.cacheDetails, undefined);
});

test("InvokeModel breaks down the usage of a late Claude, and not of an early one", async () => {
  const early = await wire().call("invoke", CLAUDE_HI, CLAUDE_3);
  assert.deepEqual(early.usage, { input_tokens: 4, output_tokens: 1 });

  const emulator = wire(saying({ reasoning: "Think", text: "Say", usage: { cacheWriteInputTokens: 9 } }));
  const late = await emulator.call("invoke", CLAUDE_HI, "us.anthropic.claude-opus-4-8");
  assert.equal(late.stop_details, null);
  assert.deepEqual(late.usage, {
    input_tokens: 4,
    output_tokens: 2,
    cache_creation_input_tokens: 9,
    cache_read_input_tokens: 0,
    cache_creation: { ephemeral_5m_input_tokens: 9, ephemeral_1h_input_tokens: 0 },
    output_tokens_details: { thinking_tokens: 2 },
    service_tier: "standard",
  });
});

test("InvokeModelWithResponseStream gives each of Nova's text deltas a block of its own", async () => {
  const events = await wire(saying({ chunks: ["a", "b"] })).stream("invoke-with-response-stream", HI, NOVA);
  const block = (contentBlockIndex: number, text: string): Json[] => [
    { contentBlockDelta: { contentBlockIndex, delta: { text } } },
    { contentBlockStop: { contentBlockIndex } },
  ];
  assert.deepEqual(events.slice(1, -2), [...block(0, "a"), ...block(1, "b")]);
});
