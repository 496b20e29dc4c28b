import { InputError } from "../core/_check.ts";
import type { Scope } from "../core/_scope.ts";
import { ServiceError } from "../core/_service_error.ts";
import type { Callback } from "./_callback.ts";
import { drive } from "./_drive.ts";
import { DurableExecution } from "./_durable_execution.ts";
import { invalidParameter } from "./_invalid_parameter.ts";
import { ProcessPool } from "./_process_pool.ts";
import { readRun } from "./_read_run.ts";
import { Timers } from "./_timers.ts";
import type { Execution } from "./execution.ts";
import type { RunFunctionOptions } from "./execution_control.ts";

const MAX_RUNNING = 10_000;
const HISTORY_SIZE = 100;
const HISTORY_BYTES = 128 * 1024 * 1024;

/** What functions need to know of the namespace's agents. */
export interface Agents {
  /** Whether a job is being delivered or is running. */
  busy(): Promise<boolean>;
  arn(): string;
}

/** The service: a namespace's executions, with the processes and timers that they share. */
export class Lambda {
  readonly #scope: Scope;
  readonly #agents: Agents;
  readonly #pool: ProcessPool;
  readonly #timers: Timers;
  readonly #executions = new Map<string, DurableExecution>();
  readonly #callbacks = new Map<string, Callback>();
  readonly #history: DurableExecution[] = [];
  #historyBytes = 0;

  constructor(scope: Scope, agents: Agents) {
    this.#scope = scope;
    this.#agents = agents;
    this.#pool = new ProcessPool(scope);
    this.#timers = new Timers(scope, () => agents.busy());
  }

  async run(module: string | URL, input: unknown, options: RunFunctionOptions = {}): Promise<Execution> {
    const scope = this.#scope;
    const run = readRun(module, input, options, this.#agents.arn());
    if (scope.signal.aborted) throw new InputError(`Cannot run "${run.code.label}": ${scope.signal.reason.message}`);
    if (this.#executions.size - this.#history.length >= MAX_RUNNING) {
      throw new InputError(`Cannot run "${run.code.label}": ${MAX_RUNNING} executions are running already`);
    }

    const execution = new DurableExecution(run, { scope, timers: this.#timers, callbacks: this.#callbacks });
    this.#executions.set(execution.arn, execution);
    const stop = (): void => execution.end({ status: "STOPPED" });
    if (options.signal?.aborted) stop();
    options.signal?.addEventListener("abort", stop);
    const release = options.realTime ? this.#timers.hold() : undefined;
    try {
      await drive(execution, run, this.#pool, this.#timers);
      return execution.describe();
    } finally {
      release?.();
      options.signal?.removeEventListener("abort", stop);
      this.#remember(execution);
    }
  }

  list(): Execution[] {
    return [...this.#executions.values()].map((execution) => execution.describe());
  }

  /** The execution that a request names. Notes it in `ids`, for the journal. */
  execution(arn: string, ids: Record<string, string>): DurableExecution {
    const execution = this.#executions.get(arn);
    if (!execution) throw new ServiceError(404, "ResourceNotFoundException", "No durable execution has this ARN");
    ids.executionArn = arn;
    return execution;
  }

  /** The callback that a request names. Notes its execution in `ids`, for the journal. */
  callback(id: string, ids: Record<string, string>): Callback {
    const callback = this.#callbacks.get(id);
    if (!callback) throw invalidParameter(`Invalid callback ID: namespace "${this.#scope.name}" has no such callback`);
    ids.executionArn = callback.executionArn;
    return callback;
  }

  async close(): Promise<void> {
    for (const execution of this.#executions.values()) execution.end({ status: "STOPPED" });
    this.#timers.close();
    await this.#pool.close();
  }

  #remember(execution: DurableExecution): void {
    this.#history.push(execution);
    this.#historyBytes += execution.bytes;
    while (this.#history.length > HISTORY_SIZE || this.#historyBytes > HISTORY_BYTES) {
      const oldest = this.#history.shift()!;
      this.#historyBytes -= oldest.bytes;
      this.#executions.delete(oldest.arn);
      for (const { callbackId } of oldest.operations.all) if (callbackId) this.#callbacks.delete(callbackId);
    }
  }
}
