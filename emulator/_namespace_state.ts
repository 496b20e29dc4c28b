import { setMaxListeners } from "node:events";
import { cut } from "../commons/_cut.ts";
import { changeSettings } from "./_change_settings.ts";
import { processEnv } from "./_environment.ts";
import { Sessions } from "./agentcore/_service.ts";
import { BedrockAgents } from "./agents/_service.ts";
import { Journal } from "./core/_journal.ts";
import { noMetrics } from "./core/_metrics.ts";
import type { Scope } from "./core/_scope.ts";
import { VirtualClock } from "./core/_virtual_clock.ts";
import type { Metrics } from "./core/journal_entry.ts";
import type { LogEntry } from "./core/log_entry.ts";
import type { EmulatorOptions } from "./emulator_options.ts";
import { Executions } from "./lambda/_service.ts";
import { Models } from "./models/_service.ts";
import type { Settings } from "./settings.ts";

const LOG_SIZE = 2000;
const MAX_KEPT_LINE = 8192;

/** All that one namespace holds. A reset replaces it whole. */
export class NamespaceState implements Scope<Settings> {
  readonly name: string;
  readonly seed: number;
  readonly clock: VirtualClock = new VirtualClock();
  readonly journal: Journal = new Journal();
  readonly logs: LogEntry[] = [];
  settings: Settings;
  metrics: Metrics = noMetrics();
  readonly models: Models;
  readonly sessions: Sessions;
  readonly executions: Executions;
  readonly bedrockAgents: BedrockAgents;
  readonly #closing = new AbortController();
  readonly #options: EmulatorOptions;
  readonly #endpoint: () => Promise<string>;

  /** @param endpoint Gives the URL at which child processes reach the emulator. */
  constructor(name: string, options: EmulatorOptions, endpoint: () => Promise<string>) {
    this.name = name;
    this.seed = options.seed ?? 0;
    this.settings = changeSettings(undefined, options.settings);
    this.#options = options;
    this.#endpoint = endpoint;
    setMaxListeners(0, this.signal);
    this.models = new Models(this, options);
    this.sessions = new Sessions(this, options);
    this.executions = new Executions(this, this.sessions);
    this.bedrockAgents = new BedrockAgents(this.models, this.sessions, options);
  }

  get signal(): AbortSignal {
    return this.#closing.signal;
  }

  log(level: LogEntry["level"], source: LogEntry["source"], message: string, details?: LogEntry["details"]): void {
    const at = this.clock.now();
    const kept: LogEntry = { at, namespace: this.name, level, source, message: cut(message, MAX_KEPT_LINE) };
    if (details) kept.details = details;
    if (level !== "debug" && this.logs.push(kept) > LOG_SIZE) this.logs.shift();
    try {
      this.#options.onLog?.({ ...kept, message });
    } catch {
      // A broken log must not change what the services do.
    }
  }

  async processEnv(): Promise<Record<string, string>> {
    return processEnv(await this.#endpoint(), this.name);
  }

  /** Ends its streams, timers and processes. */
  async close(): Promise<void> {
    this.#closing.abort(new Error(`The namespace "${this.name}" was reset or closed`));
    await Promise.all([this.executions.close(), this.sessions.close(), this.bedrockAgents.close()]);
  }
}
