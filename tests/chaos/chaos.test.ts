import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";
import { scratch } from "../_support.ts";
import { chaos } from "./_chaos.ts";

test("agentcore() ends every execution rightly under every fault of the job path", async (t) => {
  const { outcomes, fired } = await chaos({ jobs: 16, seed: 1, lanes: 3, record: join(scratch(t), "runs") });

  assert.deepEqual(Object.keys(outcomes).sort(), [
    "AgentcoreDeliveryError",
    "AgentcoreJobFailedError",
    "AgentcoreSessionLostError",
    "AgentcoreTimeoutError",
    "result",
  ]);
  assert.equal(Object.values(fired).filter((hits) => hits > 0).length, 11);
});
