import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:net";
import process from "node:process";
import { createInterface } from "node:readline";
import { test } from "node:test";
import { until } from "../../_support.ts";
import { fixture, ID, isRunning, OTHER_ID, start } from "./_support.ts";

const STUBBORN = { env: { IGNORE_SIGTERM: "1" } };

test("close() leaves no timer, and no agent or child of one, be it live, stopping or starting", async (t) => {
  const { server, invoke, stop, endReasons } = await start(t, STUBBORN);
  const [live, stopping] = await Promise.all(
    [OTHER_ID, ID].map((runtimeSessionId) => invoke({ spawn: true }, { runtimeSessionId })),
  );
  await stop();
  const late = invoke().catch(() => {});
  const starting = await until(() => server.sessions()[1]?.pid);
  const pids = [live.pid, live.child, stopping.pid, starting];
  assert.deepEqual(pids.filter(isRunning), pids);

  await server.close();
  assert.deepEqual(pids.filter(isRunning), []);
  assert.deepEqual(endReasons(), ["stopped", "closed", "closed"]);
  assert.equal(server.clock.pendingTimers(), 0);
  await late;
});

test("close() does not wait for ever on a process that has left its agent's group", async (t) => {
  const { server, invoke } = await start(t);
  const { pid, child } = await invoke({ spawn: "detached" });
  t.after(() => void process.kill(child, "SIGKILL"));
  await server.close();
  assert.equal(isRunning(pid), false);
});

test("createServer() holds the port above an agent's as a lock, so that no other session is given the pair", async (t) => {
  const { invoke } = await start(t);
  const port = Number((await invoke({ env: ["PORT"] })).env.PORT);
  assert.equal(port % 2, 0);
  const rival = createServer();
  t.after(() => void rival.close());
  await assert.rejects(once(rival.listen(port + 1, "127.0.0.1"), "listening"), { code: "EADDRINUSE" });
});

test("StopRuntimeSession kills a process that ignores SIGTERM", async (t) => {
  const { invoke, stop, logged } = await start(t, STUBBORN);
  const { pid } = await invoke();
  await stop();
  await logged(/^ignoring SIGTERM$/);
  await until(() => !isRunning(pid));
});

for (const signal of ["SIGINT", "SIGKILL"] as const) {
  test(`createServer() leaves no agent or child of one after ${signal}`, async (t) => {
    const [program, ...args] = fixture("emulator");
    const emulator = spawn(program!, args, { stdio: ["ignore", "pipe", "inherit"] });
    t.after(() => void emulator.kill("SIGKILL"));
    const pids: number[] = JSON.parse((await once(createInterface({ input: emulator.stdout }), "line"))[0]);
    assert.equal(pids.filter(isRunning).length, 2);
    emulator.kill(signal);
    await until(() => !pids.some(isRunning));
  });
}
