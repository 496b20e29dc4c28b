import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { PassThrough } from "node:stream";
import { test, type TestContext } from "node:test";
import { InvokeModelWithBidirectionalStreamCommand } from "@aws-sdk/client-bedrock-runtime";
import type { ServerOptions } from "../../../emulator/mod.ts";
import { codec, connect, eventsIn, type Json, saying, wire } from "./_support.ts";

const SONIC = "amazon.nova-sonic-v1:0";
const PATH = `/model/${SONIC}/invoke-with-bidirectional-stream`;

function block(type: string, role: string, input: string, contents: string[], more?: Json): Json[] {
  const contentName = `${type}-${role}`;
  return [
    { contentStart: { contentName, type, role, ...more } },
    ...contents.map((content) => ({ [input]: { contentName, content } })),
    { contentEnd: { contentName } },
  ];
}

/** A duplex session of the real client. */
async function open(t: TestContext, options: ServerOptions) {
  const { server, client } = await connect(t, options);
  const input = new PassThrough({ objectMode: true });
  const send = (...events: Json[]) =>
    events.forEach((event) => input.write({ chunk: { bytes: Buffer.from(JSON.stringify({ event })) } }));
  send({ sessionStart: {} }, {
    promptStart: {
      promptName: "p",
      audioOutputConfiguration: { sampleRateHertz: 16000 },
      toolConfiguration: { tools: [{ toolSpec: { name: "weather" } }] },
    },
  });
  async function* body(): AsyncGenerator<Json> {
    yield* input;
  }
  // The client's `send` resolves only with the first event, so it cannot be awaited before a turn is sent.
  async function* receive(): AsyncGenerator<Json> {
    const response = await client.send(new InvokeModelWithBidirectionalStreamCommand({ modelId: SONIC, body: body() }));
    for await (const { chunk } of response.body!) yield JSON.parse(Buffer.from(chunk!.bytes!).toString()).event;
  }
  const output = receive();
  t.after(() => void input.end());
  async function readTo(name: string): Promise<Json[]> {
    const events: Json[] = [];
    while (!events.at(-1)?.[name]) events.push((await output.next()).value ?? assert.fail(`No ${name} came`));
    return events;
  }
  return { server, send, readTo };
}

const texts = (events: Json[]) => events.flatMap(({ textOutput }) => textOutput?.content ?? []);

test("InvokeModelWithBidirectionalStream answers each turn while the input is still open", async (t) => {
  const { server, send, readTo } = await open(t, {
    scripts: [{
      id: "a",
      match: { systemText: "forecaster", toolsInclude: ["weather"], lastUserText: "Oslo" },
      turns: [{ toolUse: { name: "weather", input: { city: "Oslo" } } }, {
        expectToolResult: { name: "weather" },
        text: "Sunny",
      }],
    }],
  });
  send(...block("TEXT", "SYSTEM", "textInput", ["A forecaster"]));
  send(...block("TEXT", "USER", "textInput", ["history"], { interactive: false }));
  send(...block("TEXT", "USER", "textInput", ["Os", "lo?"]));
  const first = await readTo("usageEvent");
  assert.deepEqual(first.flatMap(Object.keys), [
    "completionStart",
    "contentStart",
    "toolUse",
    "contentEnd",
    "usageEvent",
  ]);
  const { toolUseId, toolName, content, promptName } = first[2].toolUse;
  assert.deepEqual([toolName, content, promptName], ["weather", '{"city":"Oslo"}', "p"]);

  send(...block("TOOL", "TOOL", "toolResult", ["{}"], { toolResultInputConfiguration: { toolUseId } }));
  const second = await readTo("usageEvent");
  assert.deepEqual(
    second.flatMap(({ contentStart: start }) => start ? start.additionalModelFields ?? start.type : []),
    [
      '{"generationStage":"SPECULATIVE"}',
      "AUDIO",
      '{"generationStage":"FINAL"}',
    ],
  );
  assert.deepEqual(texts(second), ["Sunny", "Sunny"]);
  const { totalOutputTokens, details } = second.at(-1).usageEvent;
  assert.equal(totalOutputTokens, first.at(-1).usageEvent.totalOutputTokens + details.delta.output.textTokens);

  const audio = second.flatMap(({ audioOutput }) => audioOutput ? [Buffer.from(audioOutput.content, "base64")] : []);
  assert.deepEqual(audio.map(({ length }) => length), [4800, 4800]);
  const pcm = Buffer.concat(audio);
  for (const at of [0, 9, 2400, 4799]) {
    assert.ok(Math.abs(pcm.readInt16LE(2 * at) - 8192 * Math.sin(2 * Math.PI * 440 * at / 16000)) < 1);
  }

  send({ promptEnd: {} }, { sessionEnd: {} });
  assert.equal((await readTo("completionEnd"))[0].completionEnd.stopReason, "END_TURN");
  assert.deepEqual([server.stats().calls, server.requests()[0]!.ids], [2, { modelId: SONIC }]);
});

test("InvokeModelWithBidirectionalStream answers speech every audioTurnChunks frames, or at its end", async (t) => {
  const { server, send, readTo } = await open(t, {
    ...saying({ userTranscript: "Heard", text: "Hi" }),
    settings: { audioTurnChunks: 2 },
  });
  const [start, ...rest] = block("AUDIO", "USER", "audioInput", ["AAAA", "AAAA", "AAAA"]);
  send(start, ...rest.slice(0, 2));
  assert.deepEqual(texts(await readTo("usageEvent")), ["Heard", "Hi", "Hi"]);
  send(...rest.slice(2), ...block("AUDIO", "USER", "audioInput", []), { sessionEnd: {} });
  await readTo("completionEnd");
  assert.equal(server.stats().calls, 2);
});

test("InvokeModelWithBidirectionalStream sends faults and bad events back as exceptions", async (t) => {
  const failing = await open(t, saying({ fault: "throttling" }));
  failing.send(...block("TEXT", "USER", "textInput", ["hi"]));
  await assert.rejects(failing.readTo("usageEvent"), { name: "ThrottlingException" });

  const confused = await open(t, {});
  confused.send({ textInput: { contentName: "none", content: "hi" } });
  await assert.rejects(confused.readTo("usageEvent"), {
    name: "ValidationException",
    message: /names no open content block/,
  });
});

test("InvokeModelWithBidirectionalStream refuses other models and malformed frames", async () => {
  const emulator = wire();
  assert.equal((await emulator.post("/model/amazon.nova-lite-v1:0/invoke-with-bidirectional-stream", "")).status, 400);
  const frame = (body: string) => Buffer.from(codec.encode({ headers: {}, body: Buffer.from(body) }));
  for (
    const [bytes, problem] of [
      [Buffer.alloc(16, 0xff), /must have 16 to 33554432 bytes/],
      [Buffer.alloc(16), /must have 16 to/],
      [frame("{}").subarray(0, 17), /ends inside a frame/],
      [frame("{}").fill(0, 14), /checksum/],
      [frame("{"), /not valid JSON/],
      [frame("{}"), /bytes is required/],
    ] as const
  ) {
    const whole = await emulator.post(PATH, bytes, { "content-length": String(bytes.length) });
    assert.equal(whole.status, 400);
    assert.match((await whole.json()).message, problem);
    const [event] = eventsIn(new Uint8Array(await (await emulator.post(PATH, bytes)).arrayBuffer()));
    assert.match(event.validationException.message, problem);
  }
});

test("InvokeModelWithBidirectionalStream is not held up by what waits for a whole body", async (t) => {
  const { server, send, readTo } = await open(t, { settings: { captureBodies: true } });
  server.addFault({ requestBody: { any: "*" }, status: 500 });
  send(...block("TEXT", "USER", "textInput", ["Hello"]));
  assert.ok(texts(await readTo("usageEvent")).includes(server.settings().defaultText));
});
