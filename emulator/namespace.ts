import type { SessionControl } from "./agentcore/mod.ts";
import type { ActionGroupControl } from "./agents/mod.ts";
import type { Clock } from "./core/clock.ts";
import type { JournalEntry, JournalQuery, Metrics } from "./core/journal_entry.ts";
import type { LogEntry } from "./core/log_entry.ts";
import type { ActiveFault, FaultRule } from "./faults/fault_rule.ts";
import type { ExecutionControl } from "./lambda/mod.ts";
import type { ModelControl } from "./models/mod.ts";
import type { Settings } from "./settings.ts";

/** The controls of one namespace: its own scripts, clock, faults, sessions and executions. */
export interface Namespace extends ModelControl, SessionControl, ExecutionControl, ActionGroupControl {
  /** Its name. */
  readonly name: string;
  /** Its time. */
  readonly clock: Clock;
  /** Changes the settings that are given, and returns them all. */
  settings(changes?: Partial<Settings>): Settings;
  /** Adds a fault rule after the others. */
  addFault(rule: FaultRule): ActiveFault;
  /** Adds the rules of a named fault. `overrides` goes into each: `{ count: 1 }` makes it happen once. */
  applyPreset(name: string, overrides?: FaultRule): ActiveFault[];
  /** The fault rules in force, with their counters. */
  faults(): ActiveFault[];
  /** Removes one fault rule, or all but those for `"*"`. Returns how many went. */
  removeFaults(id?: string): number;
  /** The last 1,000 requests, oldest first. */
  requests(query?: JournalQuery): JournalEntry[];
  /** Counts of all requests. */
  metrics(): Metrics;
  /** The last 2,000 lines of the log above `debug`, the output of agents and functions included. */
  logs(): LogEntry[];
  /** Returns to the emulator's options. Resolves when the namespace's processes have ended. */
  reset(): Promise<void>;
}

/** What a client needs to reach one namespace of a server. */
export interface Connection {
  /** Every endpoint variable, a Region, and dummy credentials that select the namespace. */
  readonly env: Record<string, string>;
  /** The same, for the constructor of any AWS SDK client. */
  readonly clientConfig: {
    endpoint: string;
    region: string;
    credentials: { accessKeyId: string; secretAccessKey: string };
  };
}
