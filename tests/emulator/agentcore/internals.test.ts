// What other parts of the emulator rely on, and no public export shows.
import assert from "node:assert/strict";
import { test } from "node:test";
import { dispatch } from "../../../emulator/_dispatch.ts";
import { Emulator } from "../../../emulator/_emulator.ts";
import { leasePort } from "../../../emulator/agentcore/_lease_port.ts";
import { SESSION_HEADER } from "../../../commons/_job.ts";
import { fixture, ID } from "./_support.ts";

test("Sessions.busy() is true during a call, a job or a stalled ping, and close() leaves no timer", async (t) => {
  const emulator = new Emulator(
    { agents: [{ command: fixture("agent") }] },
    () => Promise.resolve("http://127.0.0.1:1"),
  );
  t.after(() => emulator.close());
  const { sessions, clock } = emulator.namespace("default");
  async function invoke(order: object) {
    const init = { method: "POST", headers: { [SESSION_HEADER]: ID }, body: JSON.stringify(order) };
    const request = new Request(`http://localhost/runtimes/${sessions.arn()}/invocations`, init);
    await new Response((await dispatch(emulator, request)).body as BodyInit).text();
  }

  assert.equal(await sessions.busy(), false);
  const starting = invoke({});
  assert.equal(await sessions.busy(), true);
  await starting;
  assert.equal(await sessions.busy(), false);
  await invoke({ statuses: ["HealthyBusy"] });
  assert.equal(await sessions.busy(), true);
  await invoke({ statuses: ["Healthy"] });
  assert.equal(await sessions.busy(), false);
  await invoke({ ping: "stall" });
  assert.equal(await sessions.busy(), true);

  await emulator.close();
  assert.deepEqual([await sessions.busy(), clock.pendingTimers()], [false, 0]);
});

test("leasePort() never gives one port to two holders", async () => {
  // By chance alone, 400 draws from the range would all differ about once in a million runs.
  const leases = await Promise.all(Array.from({ length: 400 }, leasePort));
  await Promise.all(leases.map(({ release }) => release()));
  assert.equal(new Set(leases.map(({ port }) => port)).size, 400);
});
