import type { Logger } from "../commons/logger.ts";

/** What a handler knows of its job. */
export interface AgentcoreJobContext {
  /** The callback that waits for the outcome. It is the same on every delivery, so it can key side effects. */
  callbackId: string;
  /** The Region of the durable function. */
  region: string;
  /** The AgentCore Runtime session, when the request names one. */
  sessionId?: string;
  /** Aborts when the callback is gone, the job's timeout has passed, or the worker shuts down. */
  signal: AbortSignal;
  /** The worker's logger, which adds `callbackId` and `runtimeSessionId` to each line. */
  logger: Logger;
}

/** Does one job. What it returns is the job's result, as JSON; what it throws fails the job. */
export type AgentcoreJobHandler<TInput = unknown, TOutput = unknown> = (
  input: TInput,
  context: AgentcoreJobContext,
) => TOutput | Promise<TOutput>;
