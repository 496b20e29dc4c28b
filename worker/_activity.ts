import { after } from "./_waiting.ts";

/** When each stage of a shutdown begins, in milliseconds. AgentCore may kill the process after 5 s. */
const STAGES = [["stopping", 0], ["abandoned", 1000], ["closed", 4000]] as const;

/** A job or a fallback request, which keeps the session busy until it ends. */
export interface Task {
  /** Tells the user's code to stop. */
  stopping: AbortController;
  /** Aborts when a shutdown waits for the user's code no longer. */
  abandoned: AbortController;
  /** Aborts when a shutdown waits for nothing any more. */
  closed: AbortController;
  end(): void;
}

/** The work in progress, which is what AgentCore's ping asks about. */
export class Activity {
  readonly #tasks = new Set<Task>();
  #changedAt = Date.now();
  #idle = Promise.resolve();
  #becomeIdle = (): void => {};

  /** The answer to a ping. */
  get health(): { status: string; time_of_last_update: number } {
    return {
      status: this.#tasks.size > 0 ? "HealthyBusy" : "Healthy",
      // AgentCore ends a busy session whose ping lacks this field, and never ends an idle one that keeps renewing it.
      time_of_last_update: Math.floor(this.#changedAt / 1000),
    };
  }

  idle(): Promise<void> {
    return this.#idle;
  }

  begin(): Task {
    if (this.#tasks.size === 0) {
      this.#changedAt = Date.now();
      this.#idle = new Promise((resolve) => this.#becomeIdle = resolve);
    }
    const task: Task = {
      stopping: new AbortController(),
      abandoned: new AbortController(),
      closed: new AbortController(),
      end: () => {
        if (!this.#tasks.delete(task) || this.#tasks.size > 0) return;
        this.#changedAt = Date.now();
        this.#becomeIdle();
      },
    };
    this.#tasks.add(task);
    return task;
  }

  /** Ends every task, each as gently as it allows. */
  async shutDown(reason: Error): Promise<void> {
    const timers = STAGES.map(([stage, ms]) =>
      after(ms, () => {
        for (const task of this.#tasks) task[stage].abort(reason);
      })
    );
    await this.#idle;
    for (const cancel of timers) cancel();
  }
}
