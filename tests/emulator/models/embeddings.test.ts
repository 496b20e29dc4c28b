import assert from "node:assert/strict";
import { test } from "node:test";
import { InvokeModelCommand } from "@aws-sdk/client-bedrock-runtime";
import { connect, type Json, saying, wire } from "./_support.ts";

const TITAN = "amazon.titan-embed-text-v2:0";
const COHERE = "cohere.embed-v4:0";
const NOVA = "amazon.nova-2-multimodal-embeddings-v1:0";
const nova = (value: string, embeddingDimension?: number) => ({
  singleEmbeddingParams: { text: { value }, embeddingDimension },
});

test("InvokeModel gives Titan's sha256 vector, whatever the scripts say", async (t) => {
  const { server, client } = await connect(t, { ...saying({ fault: "throttling" }), settings: { strict: true } });
  const { body } = await client.send(new InvokeModelCommand({ modelId: TITAN, body: '{"inputText":"hello"}' }));
  const { embedding, embeddingsByType, inputTextTokenCount } = JSON.parse(body.transformToString());
  assert.deepEqual(embedding.slice(0, 3).map((n: number) => n.toFixed(11)), [
    "-0.04454002648",
    "0.05332427273",
    "-0.02814774302",
  ]);
  assert.deepEqual([embedding.length, embeddingsByType, inputTextTokenCount], [1024, { float: embedding }, 2]);
  assert.deepEqual(server.requests()[0]!.ids, { modelId: TITAN, script: "unscripted:titan", inputTokens: "2" });
  assert.deepEqual(server.stats().byFallback, { titan: 1 });
});

test("Settings.embeddingMode lexical counts words, in every family", async () => {
  const emulator = wire({ settings: { embeddingMode: "lexical" } });
  const text = "Héllo, WORLD!";
  const { embedding } = await emulator.call("invoke", { inputText: text }, TITAN);
  const set = embedding.flatMap((value: number, index: number) => value ? [[index, value]] : []);
  assert.deepEqual(set, [[98, -1 / Math.SQRT2], [442, 1 / Math.SQRT2]]);
  assert.deepEqual((await emulator.call("invoke", { texts: [text] }, "cohere.embed-english-v3")).embeddings, [
    embedding,
  ]);
  assert.deepEqual((await emulator.call("invoke", nova(text, 1024), NOVA)).embeddings, [{
    embeddingType: "TEXT",
    embedding,
  }]);
  const wordless = { inputText: "?!" };
  assert.deepEqual(await emulator.call("invoke", wordless, TITAN), await wire().call("invoke", wordless, TITAN));
  assert.equal((await emulator.call("invoke", { inputText: "a ".repeat(300_000) }, TITAN)).status, 400);
});

test("InvokeModel gives each embedding model its sizes and types", async () => {
  const call = (modelId: string, body: Json) => wire().call("invoke", body, modelId);
  const v1 = await call("amazon.titan-embed-text-v1", { inputText: "x" });
  assert.deepEqual([v1.embedding.length, Math.round(Math.hypot(...v1.embedding)), v1.embeddingsByType], [
    1536,
    16,
    undefined,
  ]);
  const v2 = await call(TITAN, { inputText: "x", dimensions: 256, embeddingTypes: ["binary"] });
  assert.deepEqual(v2.embeddingsByType.binary, v2.embedding.map((value: number) => value > 0 ? 1 : 0));
  assert.equal((await call("amazon.titan-embed-image-v1", { inputImage: "aGk=" })).embedding.length, 1024);
  assert.equal((await call(NOVA, nova("x"))).embeddings[0].embedding.length, 3072);

  const v4 = await call(COHERE, { texts: ["a", "b"] });
  assert.deepEqual([v4.response_type, v4.texts, v4.embeddings.float[1].length], [
    "embeddings_by_type",
    ["a", "b"],
    1536,
  ]);
  const { int8, ubinary } =
    (await call(COHERE, { texts: ["a"], output_dimension: 256, embedding_types: ["int8", "ubinary"] })).embeddings;
  assert.deepEqual([Math.max(...int8[0].map(Math.abs)), ubinary[0].length], [127, 32]);
});

test("InvokeModel refuses empty input, and sizes or batches that a model lacks", async () => {
  const emulator = wire();
  for (
    const [modelId, body, problem] of [
      [TITAN, { inputText: "" }, /inputText must not be empty/],
      [TITAN, { inputText: "x", dimensions: 1e9 }, /dimensions must be one of 256, 512, 1024/],
      [COHERE, { texts: Array(97).fill("x") }, /texts must have 1 to 96 items/],
      [COHERE, { texts: ["x"], output_dimension: 1e9 }, /output_dimension must be one of/],
      [NOVA, nova("x", 1e9), /embeddingDimension must be one of/],
    ] as const
  ) assert.match((await emulator.call("invoke", body, modelId)).message, problem);
  assert.equal((await emulator.call("invoke-with-response-stream", { inputText: "x" }, TITAN)).status, 400);
  assert.equal(emulator.stats().calls, 0);
  emulator.applyPreset("throttling");
  assert.equal((await emulator.call("invoke", { inputText: "x" }, TITAN)).status, 429);
});
