import type { VirtualClock } from "./_virtual_clock.ts";
import type { LogEntry } from "./log_entry.ts";

/** The Region and account that the emulator's own ARNs name. */
export const REGION = "us-east-1";
export const ACCOUNT_ID = "123456789012";

/** What a namespace lends to each of its services. A reset makes new services with a new scope. */
export interface Scope<TSettings = unknown> {
  readonly name: string;
  readonly clock: VirtualClock;
  /** Seeds whatever must repeat from run to run, such as tool use IDs. */
  readonly seed: number;
  /** The current settings: read them at each use. */
  readonly settings: TSettings;
  /** Aborts when the namespace is reset, dropped or closed. */
  readonly signal: AbortSignal;
  log(level: LogEntry["level"], source: LogEntry["source"], message: string, details?: LogEntry["details"]): void;
  /** The whole environment of a child process: ours, with every AWS endpoint and credential replaced. */
  processEnv(): Promise<Record<string, string>>;
}
