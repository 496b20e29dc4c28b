import assert from "node:assert/strict";
import { once } from "node:events";
import { test } from "node:test";
import { z } from "zod";
import {
  createSwaigHandler,
  swaigAction,
  type SwaigHandlerOptions,
  type SwaigReply,
  type SwaigReport,
} from "../../swaig/mod.ts";
import { type ToolContext, ToolError } from "../../tool/mod.ts";
import { doing, echo, recordingLogger } from "../tool/_support.ts";

const toolCall = (name: string, ...parsed: unknown[]) => ({
  action: "fetch_conversation",
  content_type: "text/json",
  content_disposition: "agent.function",
  function: name,
  argument: { parsed, raw: "" },
  caller_id: "+15555550100",
});
const REPORT = { action: "post_conversation", content_disposition: "agent.summary", call_id: "c1", call_log: [] };

function setUp(options: Partial<SwaigHandlerOptions> = {}) {
  const logger = recordingLogger();
  const handler = createSwaigHandler({ tools: [doing(() => "ok")], auth: false, logger, ...options });
  async function post(body: unknown, headers: Record<string, string> = {}) {
    const init = {
      method: "POST",
      headers: { "content-type": "application/json", ...headers },
      body: typeof body === "string" ? body : JSON.stringify(body),
    };
    const response = await handler(new Request("https://example.com/swml?t=1", init));
    return { status: response.status, ...await response.json() };
  }
  return { handler, post, messages: () => logger.lines.map(([level, message]) => `${level}: ${message}`) };
}

type SwaigToolContext = Extract<ToolContext, { surface: "swaig" }>;

const onCall = (run: (context: SwaigToolContext) => unknown) =>
  doing((_input, context) => run(context as SwaigToolContext));

test("createSwaigHandler() takes arguments from argument.parsed, empty included, in either media type", async () => {
  const { post } = setUp({ tools: [echo(z.object({ qty: z.number().default(1) }))] });
  assert.deepEqual(await post(toolCall("echo", { qty: 2 }, { qty: 3 })), { status: 200, response: '{"qty":2}' });
  assert.deepEqual(await post(toolCall("echo"), { "content-type": "text/json; charset=utf-8" }), {
    status: 200,
    response: '{"qty":1}',
  });
});

test("createSwaigHandler() answers a bad, refused, failed or unknown call with 200 and a sentence", async () => {
  const { post, messages } = setUp({
    tools: [
      echo(z.object({ qty: z.number() })),
      doing(() => Promise.reject(new ToolError("Closed.")), "refuse"),
      doing(() => Promise.reject(new Error("secret")), "fail"),
    ],
  });
  const cases = {
    echo: "Invalid arguments for echo: qty is required: number",
    refuse: "Closed.",
    fail: "The tool fail failed because of an internal error.",
    nope: 'There is no tool named "nope".',
  };
  for (const [name, response] of Object.entries(cases)) {
    assert.deepEqual(await post(toolCall(name)), { status: 200, response });
  }
  assert.deepEqual(messages(), ['error: Tool "fail" failed', 'error: Cannot call tool "nope": there is no such tool']);
});

test("createSwaigHandler() aborts a slow tool, and answers without its actions", async () => {
  let reason: unknown;
  const slow = onCall(async ({ signal, reply }) => {
    reply({ action: swaigAction.transfer("+15555550101") });
    await once(signal, "abort");
    reason = signal.reason.name;
    await new Promise(() => {});
  });
  const { post, messages } = setUp({ tools: [slow], timeoutMs: 5 });
  assert.deepEqual(await post(toolCall("work")), {
    status: 200,
    response: "The tool work took too long, and may not have finished.",
  });
  assert.deepEqual([reason, messages()], ["TimeoutError", ['error: Tool "work" timed out after 5 ms']]);
});

test("swaigAction gives each action that Bedrock executes, with transfer before SWML", async () => {
  const script = { version: "1.0.0", sections: { main: ["hangup"] } };
  const tool = onCall(({ event, reply }) => {
    reply({ action: [swaigAction.setGlobalData({ from: event.caller_id }), swaigAction.unsetGlobalData("a", "b")] });
    reply({
      action: [swaigAction.setMetaData({ tries: 1 }), swaigAction.unsetMetaData("c"), swaigAction.swml(script)],
    });
    reply({
      response: "Putting you through.",
      action: [swaigAction.transfer("+1555"), { SWML: script, transfer: true }],
    });
    return { unspoken: true };
  });
  assert.equal(
    JSON.stringify(await setUp({ tools: [tool] }).post(toolCall("work"))),
    JSON.stringify({
      status: 200,
      response: "Putting you through.",
      action: [
        { set_global_data: { from: "+15555550100" } },
        { unset_global_data: ["a", "b"] },
        { set_meta_data: { tries: 1 } },
        { unset_meta_data: ["c"] },
        { SWML: script },
        { transfer: true, SWML: { version: "1.0.0", sections: { main: [{ connect: { to: "+1555" } }] } } },
        { transfer: true, SWML: script },
      ],
    }),
  );
});

test("createSwaigHandler() keeps the actions of a tool that refuses, and drops those of one that fails", async () => {
  const action = [swaigAction.setMetaData({ tries: 1 })];
  for (const [error, expected] of [[new ToolError("Wrong PIN."), action], [new Error("x"), undefined]]) {
    const tool = onCall(({ reply }) => (reply({ action }), Promise.reject(error)));
    assert.deepEqual((await setUp({ tools: [tool] }).post(toolCall("work"))).action, expected);
  }
});

test("createSwaigHandler() makes what Bedrock ignores a type error, and a logged error", async () => {
  const cases: [SwaigReply, RegExp][] = [
    // @ts-expect-error: only the `ai` verb executes it.
    [{ action: { say: "Hello" } }, /the action "say"/],
    // @ts-expect-error: the same.
    [{ action: [{ hangup: true }] }, /the action "hangup"/],
    // @ts-expect-error: only the `ai` verb reads it.
    [{ post_process: true }, /"post_process"/],
    // @ts-expect-error: the same.
    [{ response: { tool_result: "x" } }, /a "response" that is not a string/],
    // @ts-expect-error: the same.
    [{ action: { transfer: { dest: "+1555" } } }, /a "transfer" that is not a boolean/],
  ];
  for (const [given, message] of cases) {
    const { post, messages } = setUp({ tools: [onCall(({ reply }) => (reply(given), "ok"))] });
    assert.deepEqual(await post(toolCall("work")), { status: 200, response: "ok" });
    assert.match(messages().join(), /^error: Cannot send .* from tool "work": amazon_bedrock ignores it$/);
    assert.match(messages().join(), message);
  }
});

test("createSwaigHandler() logs a tool that returns a reply in place of a result", async () => {
  const { post, messages } = setUp({ tools: [doing(() => ({ response: "Bye", action: [{ hangup: true }] }))] });
  assert.deepEqual(await post(toolCall("work")), {
    status: 200,
    response: '{"response":"Bye","action":[{"hangup":true}]}',
  });
  assert.match(messages().join(), /^error: .*pass it to context.reply\(\)/);
});

test("createSwaigHandler() logs a tool that returns an action, but not one whose data has such a word", async () => {
  const action = swaigAction.transfer("+1555");
  const cases = [[action, 1], [[action], 1], [{ action }, 1], [{ action: "pay", transfer: true }, 0]] as const;
  for (const [result, logged] of cases) {
    const { post, messages } = setUp({ tools: [doing(() => result)] });
    assert.deepEqual(await post(toolCall("work")), { status: 200, response: JSON.stringify(result) });
    assert.equal(messages().filter((message) => message.includes("context.reply()")).length, logged);
  }
});

test("createSwaigHandler() fails a tool that transfers to nowhere, or replies with bare text", async () => {
  assert.throws(() => swaigAction.transfer(""), /Cannot transfer the call: .* not ""/);
  for (const given of [() => ({ action: swaigAction.transfer(undefined as never) }), () => "Hello" as never]) {
    const { post, messages } = setUp({ tools: [onCall(({ reply }) => reply(given()))] });
    assert.match((await post(toolCall("work"))).response, /internal error/);
    assert.deepEqual(messages(), ['error: Tool "work" failed']);
  }
});

test("createSwaigHandler() hands the report to onReport, and answers 500 if that fails", async () => {
  const reports: SwaigReport[] = [];
  assert.deepEqual(await setUp({ onReport: (report) => reports.push(report) }).post(REPORT), { status: 200 });
  assert.deepEqual(reports, [REPORT]);
  assert.deepEqual(await setUp().post(REPORT), { status: 200 });
  assert.deepEqual(await setUp({ onReport: () => Promise.reject(new Error("secret")) }).post(REPORT), {
    status: 500,
    error: "Cannot take the report: the webhook failed",
  });
});

test("createSwaigHandler() says why a request is a 400", async () => {
  const { post } = setUp();
  const cases: [unknown, RegExp][] = [
    ["{", /not valid JSON/],
    [[], /not a JSON object/],
    [{ action: "fetch_conversation" }, /content_disposition must be/],
    [{ ...toolCall("work"), function: 1 }, /function must be a string/],
    [{ ...toolCall("work"), argument: {} }, /argument.parsed must be an array/],
    [{ function: "work", content_type: "text/swaig", content_disposition: "SWAIG Function" }, /from the "ai" verb/],
    [{ action: "post_conversation", call_timeline: [] }, /from the "ai" verb/],
  ];
  for (const [body, cause] of cases) {
    const { status, error } = await post(body);
    assert.equal(status, 400);
    assert.match(error, cause);
  }
  assert.match((await post(toolCall("work"), { "content-type": "text/plain" })).error, /content type must be/);
});

test("createSwaigHandler() refuses another method, and a body over 8 MiB", async () => {
  const { handler, post } = setUp();
  const response = await handler(new Request("https://example.com/"));
  assert.deepEqual([response.status, response.headers.get("allow")], [405, "POST"]);
  assert.match((await response.json()).error, /must be POST, not "GET"/);
  assert.equal((await post(JSON.stringify(REPORT).padEnd(8 * 2 ** 20))).status, 200);
  assert.deepEqual(await post(JSON.stringify(REPORT).padEnd(8 * 2 ** 20 + 1)), {
    status: 413,
    error: "Cannot accept the request: its body is over the limit of 8388608 bytes",
  });
});

test("createSwaigHandler() requires its credentials", async () => {
  const { handler, post } = setUp({ auth: { username: "agent", password: "p@ss:1" } });
  assert.equal((await post(toolCall("work"), { authorization: "Basic YWdlbnQ6cEBzczox" })).response, "ok");
  assert.deepEqual(await post(REPORT, { authorization: `Basic ${btoa("agent:p@ss")}` }), {
    status: 401,
    error: "Cannot accept the request: its credentials are wrong",
  });
  const response = await handler(new Request("https://example.com/", { method: "POST" }));
  assert.equal(response.status, 401);
  assert.match(response.headers.get("www-authenticate")!, /^Basic /);
  assert.match((await response.json()).error, /no Basic credentials/);
});

test("createSwaigHandler() checks SignalWire's signature when asked to", async () => {
  const key = "test-signing-key";
  const body = '{"call":{"call_id":"c1"},"vars":{"n":"é"}}';
  const sha1 = { "x-signalwire-signature": "72b3b1c541244a07ce59191cf03c748fbf4bb237" };
  const sha256 = {
    "x-signalwire-sha256-signature": "d8ba878a69e782113d80a74cf6b4997274f4c48066b775312432a0789aed7200",
  };
  for (const signature of [{ key }, { key, url: "https://agent:pass@example.com/swml?t=1" }]) {
    const { post } = setUp({ signature });
    for (const headers of [sha1, sha256]) {
      // The signed body is no tool call, so a 400 shows that it got past the check.
      assert.match((await post(body, headers)).error, /content_disposition/);
      assert.match((await post(`${body} `, headers)).error, /signature does not match/);
    }
    assert.deepEqual(await post(body), {
      status: 401,
      error: "Cannot accept the request: it has no SignalWire signature",
    });
  }
  assert.equal((await setUp({ signature: { key, url: "https://example.com/swml" } }).post(body, sha1)).status, 401);
});

test("createSwaigHandler() refuses options that would leave it open or broken", () => {
  assert.throws(() => setUp({ auth: undefined as never }), /auth must be \{ username, password \}, or false/);
  assert.throws(() => setUp({ auth: { username: "a", password: "" } }), /auth.password must be/);
  assert.throws(() => setUp({ auth: { username: "a:b", password: "c" } }), /must not have a colon/);
  assert.throws(() => setUp({ signature: { key: "" } }), /signature.key/);
  assert.throws(() => setUp({ timeoutMs: Infinity }), /timeoutMs must be from 1/);
});
