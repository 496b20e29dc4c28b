import assert from "node:assert/strict";
import { test } from "node:test";
import { until } from "../../_support.ts";
import { ID, isRunning, pieces, start } from "./_support.ts";

const ONCE = { count: 1 };

test("deliver_twice sends one call to the agent twice", async (t) => {
  const { server, invoke } = await start(t);
  server.applyPreset("deliver_twice", ONCE);
  assert.deepEqual([(await invoke()).calls, (await invoke()).calls], [2, 3]);
});

test("lose_invoke_answer reaches the agent and drops the answer", async (t) => {
  const { server, invoke } = await start(t);
  server.applyPreset("lose_invoke_answer", ONCE);
  await assert.rejects(invoke(), { code: "ECONNRESET" });
  assert.equal((await invoke()).calls, 2);
  assert.equal(server.sessions()[0]?.state, "idle");
});

for (
  const [preset, name, status] of [
    ["invoke_throttling", "ThrottlingException", 429],
    ["invoke_conflict", "RetryableConflictException", 409],
  ] as const
) {
  test(`${preset} refuses InvokeAgentRuntime with ${name}, and spares StopRuntimeSession`, async (t) => {
    const { server, invoke, stop } = await start(t);
    server.applyPreset(preset);
    const error = await invoke().catch((error) => error);
    assert.deepEqual([error.name, error.$metadata.httpStatusCode, server.sessions()], [name, status, []]);
    await assert.rejects(stop(), { name: "ResourceNotFoundException" });
  });
}

test("slow_cold_start holds a new session on the clock, and not a warm one", async (t) => {
  const { server, invoke } = await start(t);
  server.clock.freeze();
  server.applyPreset("slow_cold_start", { params: { delay: "20m" } });
  const answer = invoke();
  await until(() => server.sessions().length);
  server.clock.advance("19m");
  assert.deepEqual(server.sessions().map(({ state, pid }) => [state, pid]), [["starting", undefined]]);
  server.clock.advance("1m");
  assert.deepEqual([(await answer).calls, (await invoke()).calls], [1, 2]);
});

test("slow_cold_start delivers nothing for a client that has left", async (t) => {
  const { server, send, invoke } = await start(t);
  server.clock.freeze();
  server.applyPreset("slow_cold_start");
  const leave = new AbortController();
  const answer = send({}, {}, leave.signal);
  await until(() => server.sessions().length);
  leave.abort();
  await assert.rejects(answer);
  assert.equal((await until(() => server.requests()[0])).status, 0);
  server.clock.advance("10s");
  assert.equal((await invoke()).calls, 1);
});

test("StopRuntimeSession fails a call that waits for the session to start", async (t) => {
  const { server, invoke, stop } = await start(t);
  server.clock.freeze();
  server.applyPreset("slow_cold_start");
  const refused = assert.rejects(invoke(), { name: "RuntimeClientError", message: /ended first \(stopped\)/ });
  await until(() => server.sessions().length);
  await stop();
  await refused;
});

test("stall_answer reaches the agent and sends only headers, until the client leaves", async (t) => {
  const { server, send, invoke } = await start(t);
  server.applyPreset("stall_answer", ONCE);
  const leave = new AbortController();
  const output = await send({}, {}, leave.signal);
  const broken = assert.rejects(pieces(output));
  assert.deepEqual([output.statusCode, output.contentType], [200, "application/json"]);
  assert.equal((await invoke()).calls, 2);
  assert.equal(server.sessions()[0]?.state, "busy");
  leave.abort();
  await broken;
  await until(() => server.sessions()[0]?.state === "idle");
});

test("kill_session kills the process once it has answered", async (t) => {
  const { server, invoke, endReasons } = await start(t);
  server.applyPreset("kill_session", ONCE);
  const { pid } = await invoke();
  assert.deepEqual([server.sessions(), endReasons()], [[], ["killed"]]);
  await until(() => !isRunning(pid));
});

test("replace_session gives the call a fresh process", async (t) => {
  const { server, invoke, endReasons } = await start(t);
  const { pid } = await invoke();
  server.applyPreset("replace_session", ONCE);
  assert.deepEqual([(await invoke()).calls, (await invoke()).calls, endReasons()], [1, 2, ["replaced"]]);
  await until(() => !isRunning(pid));
});

test("killSession() kills a session's process without SIGTERM", async (t) => {
  const { server, invoke } = await start(t);
  const { pid } = await invoke();
  await server.killSession(ID);
  assert.deepEqual([isRunning(pid), server.sessions()], [false, []]);
  assert.deepEqual(server.logs().filter(({ source }) => source === "agent"), []);
  await assert.rejects(server.killSession(ID), { message: `Cannot kill session "${ID}": no live session has that ID` });
});

test("replaceSession() leaves a fresh process under the same ID", async (t) => {
  const { server, invoke } = await start(t);
  const { pid } = await invoke();
  await server.replaceSession(ID);
  const [fresh] = server.sessions();
  assert.deepEqual([isRunning(pid), fresh?.state, fresh?.invocations], [false, "idle", 0]);
  assert.equal((await invoke()).pid, fresh?.pid);
});
