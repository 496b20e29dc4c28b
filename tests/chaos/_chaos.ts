// deno-lint-ignore-file no-explicit-any
import assert from "node:assert/strict";
import { appendFileSync, readFileSync } from "node:fs";
import * as fc from "fast-check";
import { createServer, type ServerNamespace } from "../../emulator/mod.ts";
import { isAlive, until } from "../_support.ts";
import { AGENT, run } from "../operation/_jobs.ts";

/** Faults that a job must survive. Each hit may cost one of its five attempts, so any two have four hits at most. */
const PASSING = {
  deliver_twice: { count: 1 },
  lose_invoke_answer: { count: 2 },
  invoke_throttling: { count: 1 },
  invoke_conflict: { count: 2 },
  slow_cold_start: { count: 1, params: { delay: 300 } },
  stall_answer: { count: 1 },
  fail_callback: { count: 2 },
  lose_callback: { count: 2 },
  lose_callback_answer: { count: 2 },
};

interface Job {
  namespace: ServerNamespace;
  input: { echo: string; record: string };
  /** Applies the job's passing faults. */
  disturb(): void;
  run(event: object, handler?: string): Promise<any>;
}

const config = { heartbeatTimeout: { minutes: 5 } };

/** Runs a job whose worker is never heard from again, and lets its heartbeat timeout pass. */
async function fallSilent({ namespace, run }: Job, input: object, silent: () => boolean) {
  const running = run({ input, config });
  const request = () => namespace.executions().find(({ status }) => status === "RUNNING")?.operations[3];
  await until(() => request()?.status === "SUCCEEDED" && silent());
  namespace.clock.advance("301s");
  const { error } = await running;
  assert.equal(error?.timeoutKind, "heartbeatTimeout");
  return error.name;
}

/** What can become of a job. Each checks its outcome, and names it. */
const FATES: Record<string, (job: Job) => Promise<string>> = {
  async succeeds({ input, run }) {
    const { result, error } = await run({ input, config });
    assert.equal(result, input.echo, error?.message);
    return "result";
  },
  async throws({ input, run }) {
    const { error } = await run({ input: { ...input, throws: { name: "Planned", message: input.echo } }, config });
    assert.equal(error?.message, `Job "job" failed: Planned: ${input.echo}`);
    return error.name;
  },
  async undeliverable({ namespace, input, run }) {
    namespace.addFault({
      operationId: "InvokeAgentRuntime",
      status: 503,
      headers: { "x-amzn-errortype": "ServiceException" },
    });
    const { error } = await run({ input, config, attempts: 2 });
    assert.equal(error?.name, "AgentcoreDeliveryError");
    return error.name;
  },
  killed(job) {
    // A request has room for one effect, and after this one no second request would come.
    job.namespace.removeFaults("deliver_twice_1");
    job.namespace.removeFaults("slow_cold_start_1");
    job.namespace.applyPreset("kill_session", { count: 1 });
    return fallSilent(job, { ...job.input, sleepMs: 600_000 }, () => job.namespace.sessions().length === 0);
  },
  unheard(job) {
    job.namespace.removeFaults("lose_callback_answer_1");
    job.namespace.applyPreset("lose_callback");
    return fallSilent(job, job.input, () => true);
  },
  async replaced({ namespace, input, disturb, run }) {
    const second = { ...input, echo: `${input.echo}-never` };
    // This rule goes first, or an effect that the first job left over would take the second job's request from it.
    namespace.removeFaults();
    namespace.applyPreset("replace_session", { count: 1, requestBody: { "input.echo": second.echo } });
    disturb();
    const { result } = await run({ acts: [{ input }, { input: second }] }, "session");
    assert.deepEqual([result[0].result, result[1].error?.name], [input.echo, "AgentcoreSessionLostError"]);
    return result[1].error.name;
  },
};

const PLAN = fc.record({
  fate: fc.oneof(
    { arbitrary: fc.constant("succeeds"), weight: 5 },
    ...Object.keys(FATES).slice(1).map((fate) => fc.constant(fate)),
  ),
  faults: fc.shuffledSubarray(Object.keys(PASSING) as (keyof typeof PASSING)[], { maxLength: 2 }),
});

/** Runs `jobs` executions under seeded faults, the first ones one of each kind. Throws at the first wrong outcome. */
export async function chaos(
  { jobs, seed, lanes, record }: { jobs: number; seed: number; lanes: number; record: string },
) {
  const plans = await fc.sample(fc.noBias(PLAN), { seed, numRuns: jobs });
  Object.keys(PASSING).slice(0, jobs).forEach((fault, index) => {
    plans[index] = { fate: Object.keys(FATES)[index] ?? "succeeds", faults: [fault as keyof typeof PASSING] };
  });
  const outcomes: Record<string, number> = {};
  const fired: Record<string, number> = {};
  const pids = new Set<number>();
  appendFileSync(record, "");

  const server = await createServer({ agents: [{ module: AGENT }], seed });
  const queue = plans.entries();
  async function lane(namespace: ServerNamespace) {
    for (const [index, { fate, faults }] of queue) {
      const disturb = () => faults.forEach((fault) => namespace.applyPreset(fault, PASSING[fault]));
      disturb();
      // A stall lasts until 10 s before the end of the invocation.
      const timeoutSeconds = faults.includes("stall_answer") ? 15 : 900;
      const outcome = await FATES[fate]!({
        namespace,
        input: { echo: `job-${index}`, record },
        disturb,
        run: (event, handler) =>
          run(namespace, event, { handler, timeoutSeconds, signal: AbortSignal.timeout(45_000) }),
      }).catch((cause) => {
        const log = namespace.logs().slice(-40).map(({ source, message }) => `${source}: ${message}`).join("\n");
        throw new Error(`Job ${index} of seed ${seed} (${[fate, ...faults].join(", ")}) went wrong\n${log}`, { cause });
      });
      outcomes[outcome] = (outcomes[outcome] ?? 0) + 1;
      for (const { fromPreset, hits } of namespace.faults()) {
        if (fromPreset) fired[fromPreset] = (fired[fromPreset] ?? 0) + hits;
      }
      for (const { pid } of namespace.sessions({ ended: true })) if (pid) pids.add(pid);
      namespace.removeFaults();
    }
    await until(() => namespace.clock.pendingTimers() === 0, "the last timer to go");
  }
  try {
    await Promise.all(Array.from({ length: lanes }, () => lane(server.createNamespace())));
    await until(() => ![...pids].some(isAlive), "the last agent process to end");
  } finally {
    await server.close();
  }

  const runs = readFileSync(record, "utf8").trim().split("\n");
  assert.equal(new Set(runs).size, runs.length, "A job ran twice in one process");
  assert.ok(!runs.some((line) => line.includes("-never")), "A job ran in a session that was lost");
  return { outcomes, fired, handlerRuns: runs.length, agentProcesses: pids.size };
}
