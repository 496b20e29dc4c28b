import { connect } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { WORKER_PORT_VARIABLE } from "../../commons/_job.ts";
import type { Scope } from "../core/_scope.ts";
import { type Child, spawn, type SpawnOptions } from "../core/_spawn.ts";
import { leasePort } from "./_lease_port.ts";
import type { ParsedAgent } from "./_parse_agents.ts";
import { type Ping, ping } from "./_ping.ts";

/** How long a process has between SIGTERM and SIGKILL, in real time. */
const GRACE_MS = 5000;
const MAX_STARTS = 3;
const PORT_TAKEN = /EADDRINUSE|AddrInUse|(address|port)\b.*\bin use/i;

/** Where one session's agent runs: a process of its own, or a server that was already there. */
export class Host {
  /** Empty until `start` has chosen it. */
  url = "";
  child: Child | undefined;
  /** Resolves when the process is gone and its port is free. */
  gone: Promise<void> = Promise.resolve();
  readonly #scope: Scope;
  readonly #agent: ParsedAgent;
  readonly #onLine: SpawnOptions["onLine"];

  constructor(scope: Scope, agent: ParsedAgent, onLine: SpawnOptions["onLine"]) {
    this.#scope = scope;
    this.#agent = agent;
    this.#onLine = onLine;
  }

  /** Resolves to the agent's first good ping, or rejects with why there is none. */
  async start(signal: AbortSignal): Promise<Ping> {
    const { source } = this.#agent;
    if ("url" in source) {
      this.url = source.url;
      const first = await ping(this.url, signal);
      if (first.status === "failed") throw new Error(`the ping of "${this.url}" failed: ${first.cause}`);
      return first;
    }

    for (let starts = 1;; starts++) {
      const env = await this.#scope.processEnv();
      const { port, release } = await leasePort();
      let portTaken = false;
      try {
        signal.throwIfAborted();
        this.child = spawn(source.command, {
          env: { ...env, ...this.#agent.env, PORT: String(port), [WORKER_PORT_VARIABLE]: String(port) },
          onLine: (line, stream) => {
            portTaken ||= PORT_TAKEN.test(line.slice(0, 1000));
            this.#onLine(line, stream);
          },
        });
      } catch (error) {
        await release();
        throw error;
      }
      this.gone = this.child.exited.then(release);
      this.url = `http://127.0.0.1:${port}`;

      const outcome = await this.#awaitReady(this.child, port, signal);
      if (typeof outcome !== "string") return outcome;
      await this.gone;
      // A program that knows nothing of our leases can still take the port first.
      if (!portTaken || starts === MAX_STARTS) throw new Error(`its process ended with ${outcome}`);
    }
  }

  /** Asks the process to end, and kills it after the grace. */
  terminate(): void {
    const { child } = this;
    if (!child) return;
    child.kill("SIGTERM");
    const timer = setTimeout(() => child.kill("SIGKILL"), GRACE_MS);
    child.exited.then(() => clearTimeout(timer));
  }

  /** Gives the first good ping, or how the process ended before it. */
  async #awaitReady(child: Child, port: number, signal: AbortSignal): Promise<Ping | string> {
    const started = performance.now();
    let exit: string | undefined;
    child.exited.then((how) => exit = how);
    while (exit === undefined) {
      signal.throwIfAborted();
      const answer = await accepts(port) ? await ping(this.url, signal) : undefined;
      if (answer && "updatedAt" in answer) return answer;
      const elapsed = performance.now() - started;
      if (elapsed > this.#agent.startMs) {
        const problem = answer?.status === "failed" ? answer.cause : answer?.status ?? "nothing listens on PORT";
        throw new Error(`it gave no good ping within ${this.#agent.startMs / 1000} s: ${problem}`);
      }
      // Polling adds 2% to a start at most, and takes little CPU from the processes that it waits for.
      await sleep(Math.min(100, Math.max(2, elapsed / 50)));
    }
    return exit;
  }
}

/** Much cheaper than a ping that is refused. */
function accepts(port: number): Promise<boolean> {
  return new Promise((resolve) => {
    const socket = connect(port, "127.0.0.1", () => {
      socket.destroy();
      resolve(true);
    }).on("error", () => resolve(false));
  });
}
