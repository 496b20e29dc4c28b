import type { JobDocument } from "../commons/_job.ts";
import type { Task } from "./_activity.ts";
import type { Callbacks } from "./_callbacks.ts";
import type { Instance } from "./_instance.ts";
import { failureOf, namedError, type Outcome } from "./_outcome.ts";
import { ATTEMPT_MS, reportOutcome } from "./_report_outcome.ts";
import { sendHeartbeats } from "./_send_heartbeats.ts";
import { after, responsesSent, unlessAborted, within } from "./_waiting.ts";
import type { AgentcoreJobContext } from "./job_handler.ts";

/** An accepted job, and what it runs with. */
export interface Job {
  document: JobDocument;
  context: AgentcoreJobContext;
  task: Task;
  instance: Instance;
  callbacks: Callbacks;
}

/** Takes a job from its acceptance to the report of its outcome. It never rejects. */
export async function runJob({ document, context, task, instance, callbacks }: Job): Promise<void> {
  const { callbackId, region, input, timeoutSeconds = Infinity, heartbeatTimeoutSeconds } = document;
  const { logger, signal } = context;
  const acceptedAt = Date.now();
  const heartbeats = new AbortController();
  let state = "running" as "running" | "unwanted" | "reporting";

  /** Nobody waits any more. A report now could only race with Lambda's own verdict. */
  function giveUp(reason: Error): void {
    // During the report, it may be the report that has closed the callback.
    if (state !== "running") return;
    state = "unwanted";
    logger.warn("job aborted", { errorType: reason.name, errorMessage: reason.message });
    heartbeats.abort();
    task.stopping.abort(reason);
  }

  async function startHeartbeats(seconds: number): Promise<void> {
    const api = await within(ATTEMPT_MS, signal, (limit) => callbacks.in(region, limit)).catch((cause) => {
      signal.throwIfAborted();
      const message = `Cannot start the job's heartbeats: ${failureOf(cause).message}`;
      throw namedError("HeartbeatStartError", message, { cause });
    });
    sendHeartbeats((signal) => api.heartbeat(callbackId, signal), seconds, heartbeats.signal, logger).then((gone) => {
      if (gone) giveUp(namedError("CallbackGoneError", "The job's callback has timed out or is closed"));
    });
  }

  async function work(): Promise<Outcome> {
    if (heartbeatTimeoutSeconds !== undefined) await startHeartbeats(heartbeatTimeoutSeconds);
    const outcome = instance.run(input, context);
    // The client loads while the handler works.
    callbacks.in(region);
    return outcome;
  }

  const cancelDeadline = after(timeoutSeconds * 1000, () => {
    giveUp(namedError("TimeoutError", `The job's timeout of ${timeoutSeconds} s has passed`));
  });
  // A handler's synchronous work, or the loading of the Lambda client, would hold up the acceptance.
  await responsesSent();
  logger.info("job started");
  const outcome = await unlessAborted(work(), task.abandoned.signal)
    .catch((error): Outcome => ({ failure: failureOf(error) }));
  cancelDeadline();

  const durationMs = Date.now() - acceptedAt;
  if (state === "unwanted") return logger.info("outcome dropped", { durationMs });
  state = "reporting";
  if ("failure" in outcome) {
    const { name, message, stack } = outcome.failure;
    logger.error("job failed", { durationMs, errorType: name, errorMessage: message, stack });
  } else logger.info("job succeeded", { durationMs });

  await reportOutcome(
    async (signal) => (await callbacks.in(region, signal)).complete(callbackId, outcome, signal),
    task.closed.signal,
    logger,
  );
  heartbeats.abort();
}
