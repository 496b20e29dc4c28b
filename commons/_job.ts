/** The largest job document that a worker takes, in bytes. */
export const MAX_JOB_BYTES = 6 * 1024 * 1024;

/** The largest callback result or checkpoint payload that Lambda takes, in bytes. */
export const MAX_RESULT_BYTES = 256 * 1024;

/** The largest error that a checkpoint takes, in bytes of JSON. The figure is that of AWS's local test runner. */
export const MAX_ERROR_BYTES = 32 * 1024;

/** The header that names an AgentCore Runtime session. */
export const SESSION_HEADER = "x-amzn-bedrock-agentcore-runtime-session-id";

/** The variable in which the emulator gives a worker its loopback port. */
export const WORKER_PORT_VARIABLE = "AGENTCORE_WORKER_PORT";

/** The body of `POST /invocations`. The fields after `input` are ours: AWS's worker ignores them. */
export interface JobDocument {
  version: 1;
  /** The Region of the durable function, where the callback lives. */
  region: string;
  callbackId: string;
  heartbeatTimeoutSeconds?: number;
  input?: unknown;
  /** The callback's timeout. A duration, so that the two sides' clocks need not agree. */
  timeoutSeconds?: number;
  /**
   * Asks the worker to name its instance: the lifetime of its handler's memory. With `expected`, any other instance
   * declines the job.
   */
  instance?: { expected?: string };
}

/** The 200 answer to a job document. */
export interface JobAnswer {
  /** `false` when the job expected another instance. */
  accepted: boolean;
  /** Present when the document has `instance`. */
  instanceId?: string;
}
