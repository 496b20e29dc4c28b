import type { Scope } from "../core/_scope.ts";
import type { Agents, Lambda } from "./_lambda.ts";
import type { Execution } from "./execution.ts";
import type { ExecutionControl, RunFunctionOptions } from "./execution_control.ts";

/** A namespace's durable executions. The service loads on first use, so that model tests do not pay for it. */
export class Executions {
  readonly #scope: Scope;
  readonly #agents: Agents;
  #lambda: Lambda | undefined;

  constructor(scope: Scope, agents: Agents) {
    this.#scope = scope;
    this.#agents = agents;
  }

  async lambda(): Promise<Lambda> {
    if (this.#lambda) return this.#lambda;
    const { Lambda } = await import("./_lambda.ts");
    return this.#lambda ??= new Lambda(this.#scope, this.#agents);
  }

  async run(module: string | URL, input?: unknown, options?: RunFunctionOptions): Promise<Execution> {
    return await (await this.lambda()).run(module, input, options);
  }

  list(): Execution[] {
    return this.#lambda?.list() ?? [];
  }

  /** May be called twice. */
  async close(): Promise<void> {
    await this.#lambda?.close();
  }
}

/** The public controls of whichever executions `executions` gives at the time. */
export function executionControl(executions: () => Executions): ExecutionControl {
  return {
    runFunction: async <TResult>(module: string | URL, input?: unknown, options?: RunFunctionOptions) =>
      await executions().run(module, input, options) as Execution<TResult>,
    executions: () => executions().list(),
  };
}
