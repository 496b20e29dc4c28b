import assert from "node:assert/strict";
import { test } from "node:test";
import { DependencyFailedException } from "@aws-sdk/client-bedrock-agent-runtime";
import { isAlive, until } from "../../_support.ts";
import { apiReply, calling, connect, type Json, ORDERS_API, recorder, reply, startAgent } from "./_support.ts";

const MODULE = { name: "shop", module: new URL("./fixtures/handler.ts", import.meta.url), handler: "tools" };

function assertFailed({ error, chunks }: Json, message: RegExp) {
  assert.ok(error instanceof DependencyFailedException, `${message}: ${error}`);
  assert.match(error.message, message);
  assert.deepEqual(chunks, []);
}

test("InvokeAgent gives a REPROMPT back to the model, which may try again", async (t) => {
  const { handler } = recorder((event) =>
    event.parameters.length > 0 ? reply(event, "Shipped") : reply(event, "Give an id", { responseState: "REPROMPT" })
  );
  const turns = [
    { toolUse: { name: "find" } },
    { expectToolResult: { name: "find", text: "Give an id" }, toolUse: { name: "find", input: { id: 7 } } },
    { expectToolResult: { name: "find", text: "Shipped" }, text: "On its way." },
  ];
  const { invoke } = await startAgent(t, { scripts: [{ id: "a", turns }], actionGroups: [{ name: "shop", handler }] });

  const { text, traces } = await invoke({ enableTrace: true });
  assert.equal(text, "On its way.");
  const { type, repromptResponse } = traces[4].orchestrationTrace.observation;
  assert.deepEqual([type, repromptResponse], ["REPROMPT", { source: "ACTION_GROUP", text: "Give an id" }]);
});

test("InvokeAgent ends with DependencyFailedException on a FAILURE, and calls nothing more", async (t) => {
  const { events, handler } = recorder((event) => reply(event, "Stock is down", { responseState: "FAILURE" }));
  const { server, invoke } = await startAgent(t, {
    scripts: calling({ name: "find" }, { name: "pay" }),
    actionGroups: [{ name: "shop", handler }],
  });

  const answer = await invoke({ enableTrace: true });
  assertFailed(answer, /tool "find" of action group "shop" answered FAILURE: Stock is down/);
  assert.equal(answer.traces.at(-1).failureTrace.failureCode, 424);
  assert.equal(events.length, 1);
  assert.equal(server.requests()[0]?.ids?.exception, "DependencyFailedException");
  assert.doesNotMatch(JSON.stringify(server.requests()), /Stock/);
});

test("InvokeAgent refuses a function's reply that live Bedrock refuses, and names the cause", async (t) => {
  const { server, invoke } = await startAgent(t, { scripts: calling({ name: "find" }) });
  const refusals: [(event: Json) => unknown, RegExp][] = [
    [() => {}, /^The server encountered an error processing the Lambda response: reply: must be an object/],
    [() => ({ statusCode: 200, body: "" }), /reply\.response: is required/],
    [(event) => reply({ ...event, actionGroup: "bank" }, ""), /^ActionGroup in Lambda response doesn't match input$/],
    [(event) => reply({ ...event, function: "pay" }, ""), /reply\.response\.function: must be "find"/],
    [(event) => reply(event, { id: 7 }), /responseBody\.TEXT\.body: must be a string/],
    [(event) => reply(event, "", { responseState: "SUCCESS" }), /responseState: must be FAILURE or REPROMPT/],
    [(event) => reply(event, "", { sessionAttributes: { n: 1 } }), /sessionAttributes: .* only strings/],
    [(event) => reply(event, "é".repeat(13_000)), /^Lambda response exceeds maximum size 25KB: 261\d\d$/],
    [(event) => reply(event, 1n), /"find" of action group "shop" failed: .*BigInt/i],
    [() => Promise.reject(new RangeError("no stock")), /failed: RangeError: no stock/],
    [() => Promise.reject(Object.create(null)), /failed: Error: .*null prototype/],
  ];
  for (const [handler, message] of refusals) {
    server.putActionGroups([{ name: "shop", handler, maxResponseBytes: 25 * 1024 }]);
    assertFailed(await invoke(), message);
  }
});

test("InvokeAgent refuses an OpenAPI reply that live Bedrock refuses", async (t) => {
  const { server, invoke } = await startAgent(t, { scripts: calling({ name: "change", input: { id: 7 } }) });
  const refusals = [
    [{ apiPath: "/orders/7" }, /^APIPath in Lambda response doesn't match input$/],
    [{ httpMethod: "POST" }, /httpMethod: must be "PUT"/],
    [{ httpStatusCode: undefined }, /httpStatusCode: is required/],
    [{ responseBody: { "application/json": "{}" } }, /responseBody\.application\/json: must be an object/],
  ] as const;
  for (const [changes, message] of refusals) {
    server.putActionGroups([{ name: "shop", apiSchema: ORDERS_API, handler: (event) => apiReply(event, "", changes) }]);
    assertFailed(await invoke(), message);
  }
});

test("InvokeAgent stops a script that never stops calling tools", async (t) => {
  const { events, handler } = recorder();
  const { invoke } = await startAgent(t, {
    scripts: [{ id: "loop", turns: Array(60).fill({ toolUse: { name: "find" } }) }],
    actionGroups: [{ name: "shop", handler }],
  });
  assertFailed(await invoke(), /still calls tools after 50 rounds/);
  assert.equal(events.length, 50);
});

test("InvokeAgent gives up on a handler at its timeout, or when the server closes", async (t) => {
  const { events, handler } = recorder(() => new Promise(() => {}));
  const { server, invoke } = await startAgent(t, {
    scripts: calling({ name: "find" }),
    actionGroups: [{ name: "shop", handler, timeoutSeconds: 0.01 }],
  });
  assertFailed(await invoke(), /timed out after 0.01 s/);

  server.putActionGroups([{ name: "shop", handler }]);
  const dropped = assert.rejects(invoke());
  await until(() => events.length === 2);
  await server.close();
  await dropped;
});

test("InvokeAgent runs a module in a warm process, whose AWS clients reach the namespace", async (t) => {
  const { server } = await startAgent(t);
  const aws = server.createNamespace();
  aws.putActionGroups([{ ...MODULE, env: { SHOP: "north" } }]);
  aws.putScripts([
    { id: "inner", match: { operation: "Converse" }, turns: [{ text: "inner" }] },
    ...calling({ name: "pid" }, { name: "shop" }, { name: "ask" }, { name: "pid" }),
  ]);

  const [pid, ...rest] = (await connect(t, aws)()).text.split(" | ");
  assert.deepEqual(rest, ["north", "inner", pid]);
  assert.ok(isAlive(Number(pid)));
  await aws.close();
  assert.ok(!isAlive(Number(pid)));
});

test("InvokeAgent reports a module that throws, exits, hangs or lacks the export", async (t) => {
  const { server, invoke } = await startAgent(t);
  const failures = [
    ["throw", {}, /failed: RangeError: no stock/],
    ["exit", {}, /failed: .*exit.* 3/i],
    ["hang", { timeoutSeconds: 0.05 }, /timed out/],
    ["pid", { handler: "absent" }, /Cannot load ".*handler\.ts": .*absent/],
  ] as const;
  for (const [name, changes, message] of failures) {
    server.putScripts(calling({ name }));
    server.putActionGroups([{ ...MODULE, ...changes }]);
    assertFailed(await invoke(), message);
  }
});
