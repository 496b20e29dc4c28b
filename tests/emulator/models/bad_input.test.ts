import assert from "node:assert/strict";
import { test } from "node:test";
import { ConverseCommand, InvokeModelCommand } from "@aws-sdk/client-bedrock-runtime";
import { CLAUDE, connect, HI, user, wire } from "./_support.ts";

test("Converse names the path of a wrong type, and refuses broken or deep JSON", async () => {
  const emulator = wire({ settings: { validation: "off" } });
  for (
    const [body, problem] of [
      ['{"messages":', "the body is not valid JSON"],
      [[], "the body must be an object"],
      [{ messages: [user({ text: 1 })] }, "messages.0.content.0.text must be a string"],
      [{ ...HI, inferenceConfig: { stopSequences: [1] } }, "inferenceConfig.stopSequences.0 must be a string"],
      [`{"a":${"[".repeat(101)}${"]".repeat(101)}}`, "JSON nests deeper than 100 levels"],
    ]
  ) {
    const { status, message } = await emulator.call("converse", body);
    assert.deepEqual([status, message], [400, `Malformed input request: ${problem}`]);
  }
  assert.equal(await emulator.text(), "OK.");
});

test("InvokeModel gives the real client a typed error for a bad body, and the server goes on", async (t) => {
  const { client } = await connect(t);
  for (
    const [body, message] of [
      ["", /not valid JSON/],
      [new Uint8Array([0xff, 0xfe, 0x7b]), /not valid/],
      ["[".repeat(1_000_000), /nests deeper than 100 levels|not valid JSON/],
      [new Uint8Array(32 * 1024 * 1024 + 1), /over the limit of 33554432 bytes/],
    ] as const
  ) {
    await assert.rejects(client.send(new InvokeModelCommand({ modelId: CLAUDE, body })), {
      name: "ValidationException",
      message,
    });
  }
  assert.equal((await client.send(new ConverseCommand({ modelId: CLAUDE, ...HI }))).stopReason, "end_turn");
});

test("Converse refuses a body over 32 MiB, and the server goes on", async (t) => {
  const { server, client } = await connect(t);
  const body = new Uint8Array(32 * 1024 * 1024 + 1);
  const response = await fetch(`${server.url}/model/${CLAUDE}/converse`, { method: "POST", body });
  assert.match(response.headers.get("x-amzn-errortype")!, /^ValidationException/);
  assert.match((await response.json()).message, /over the limit of 33554432 bytes/);
  assert.equal((await client.send(new ConverseCommand({ modelId: CLAUDE, ...HI }))).stopReason, "end_turn");
});
