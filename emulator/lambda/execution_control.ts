import type { Execution } from "./execution.ts";

/** How to run a durable function. */
export interface RunFunctionOptions {
  /** The name of the export. `handler` by default. */
  handler?: string | undefined;
  /** Variables for the function's process, on top of the emulator's. */
  env?: Record<string, string> | undefined;
  /** The limit of each invocation, in real seconds, up to the default of 900. */
  timeoutSeconds?: number | undefined;
  /** Keeps the clock from jumping over waits and retry delays until the execution has ended. */
  realTime?: boolean | undefined;
  /** Ends the execution as `STOPPED`. */
  signal?: AbortSignal | undefined;
}

/** A namespace's durable functions. */
export interface ExecutionControl {
  /**
   * Runs a durable function in a process of its own, and resolves when the execution has ended, in failure too. Rejects
   * when there is nothing to run: the module cannot load, lacks the export, or its handler is not durable.
   *
   * @param module A path from the working directory, or a URL.
   * @param input The function's event, as JSON. `{}` by default.
   */
  runFunction<TResult = unknown>(
    module: string | URL,
    input?: unknown,
    options?: RunFunctionOptions,
  ): Promise<Execution<TResult>>;
  /** The running executions and the last 100 that ended, in the order in which they started. */
  executions(): Execution[];
}
