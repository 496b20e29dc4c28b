import type { SessionOptions } from "./agentcore/mod.ts";
import type { ActionGroupOptions } from "./agents/mod.ts";
import type { LogEntry } from "./core/log_entry.ts";
import type { ModelOptions } from "./models/mod.ts";
import type { Settings } from "./settings.ts";

/** What every namespace starts with, and returns to on a reset. */
export interface EmulatorOptions extends ModelOptions, SessionOptions, ActionGroupOptions {
  /** Changes to the default settings. */
  settings?: Partial<Settings> | undefined;
  /** Seeds generated IDs and the chance of fault rules. 0 by default. */
  seed?: number | undefined;
  /** Makes the admin routes ask for this value in the `x-mockingbird-admin-key` header. */
  adminKey?: string | undefined;
  /** Gets every line of the log. Without it the emulator is silent. */
  onLog?: ((entry: LogEntry) => void) | undefined;
}
