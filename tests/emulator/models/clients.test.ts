import assert from "node:assert/strict";
import { test, type TestContext } from "node:test";
import { createAmazonBedrock } from "@ai-sdk/amazon-bedrock";
import { AnthropicBedrock } from "@anthropic-ai/bedrock-sdk";
import { embed, generateText, Output, stepCountIs, streamText, tool } from "ai";
import { z } from "zod";
import type { ServerOptions } from "../../../emulator/mod.ts";
import { startEmulator } from "../../_support.ts";
import { CLAUDE, type Json, NOVA, saying } from "./_support.ts";

const TOOL_LOOP = saying(
  { reasoning: "Look it up.", text: "One moment.", toolUse: { name: "weather", input: { city: "Tromsø 😀" } } },
  { expectToolResult: { name: "weather", text: "sun in Tromsø 😀" }, text: "It is sunny up there today." },
);

async function aiSdk(t: TestContext, options: ServerOptions, auth?: { apiKey: string }) {
  const { url, clientConfig: { region, credentials } } = await startEmulator(t, options);
  return createAmazonBedrock({ baseURL: url, region, ...auth ?? credentials });
}

async function anthropic(t: TestContext, options: ServerOptions): Promise<AnthropicBedrock> {
  const { env } = await startEmulator(t, options);
  return new AnthropicBedrock({
    baseURL: env.ANTHROPIC_BEDROCK_BASE_URL,
    awsRegion: env.AWS_REGION,
    awsAccessKey: env.AWS_ACCESS_KEY_ID!,
    awsSecretKey: env.AWS_SECRET_ACCESS_KEY!,
    maxRetries: 0,
  });
}

test("The AI SDK runs a tool loop, streamed and not", async (t) => {
  const weather = tool({ inputSchema: z.object({ city: z.string() }), execute: ({ city }) => `sun in ${city}` });
  const bedrock = await aiSdk(t, { ...TOOL_LOOP, settings: { strict: true, validation: "live" } });
  const request: Json = { model: bedrock(CLAUDE), prompt: "Weather?", tools: { weather }, stopWhen: stepCountIs(3) };
  for (const steps of [(await generateText(request)).steps, await streamText(request).steps]) {
    assert.deepEqual(steps.map(({ text }) => text), ["One moment.", "It is sunny up there today."]);
    assert.equal(steps[0]!.reasoningText, "Look it up.");
  }
});

test("The AI SDK gets structured output and embeddings with a bearer key", async (t) => {
  const bedrock = await aiSdk(t, saying({ json: { city: "Oslo" } }), { apiKey: "any" });
  for (const modelId of [CLAUDE, NOVA]) {
    const output = Output.object({ schema: z.object({ city: z.string() }) });
    assert.deepEqual((await generateText({ model: bedrock(modelId), prompt: "Where?", output })).output, {
      city: "Oslo",
    });
  }
  for (const [modelId, size] of [["amazon.titan-embed-text-v2:0", 1024], ["cohere.embed-v4:0", 1536]] as const) {
    assert.equal((await embed({ model: bedrock.embedding(modelId), value: "hello" })).embedding.length, size);
  }
});

test("The Anthropic SDK runs a tool loop, streamed and not", async (t) => {
  const client = await anthropic(t, { ...TOOL_LOOP, settings: { strict: true, validation: "live" } });
  const sends = [
    (body: Json) => client.messages.create(body),
    (body: Json) => client.messages.stream(body).finalMessage(),
  ];
  for (const send of sends) {
    const messages: Json[] = [{ role: "user", content: "Weather?" }];
    const tools = [{ name: "weather", input_schema: { type: "object" } }];
    const body = {
      model: CLAUDE,
      max_tokens: 2000,
      thinking: { type: "enabled", budget_tokens: 1024 },
      tools,
      messages,
    };
    const { content, stop_reason }: Json = await send(body);
    assert.deepEqual([stop_reason, ...content.map(({ type }: Json) => type)], [
      "tool_use",
      "thinking",
      "text",
      "tool_use",
    ]);
    assert.match(content[2].id, /^toolu_bdrk_/);
    messages.push({ role: "assistant", content }, {
      role: "user",
      content: [{ type: "tool_result", tool_use_id: content[2].id, content: `sun in ${content[2].input.city}` }],
    });
    assert.equal((await send(body) as Json).content[0].text, "It is sunny up there today.");
  }
});

test("The Anthropic SDK sees a throttled call as its own error", async (t) => {
  const client = await anthropic(t, saying({ fault: "throttling" }));
  const request = client.messages.create({
    model: CLAUDE,
    max_tokens: 10,
    messages: [{ role: "user", content: "hi" }],
  });
  await assert.rejects(request, { status: 429 });
});
