import type { SessionSettings } from "./agentcore/mod.ts";
import type { ModelSettings } from "./models/mod.ts";

/** How a namespace behaves. A change applies from the next request. */
export interface Settings extends ModelSettings, SessionSettings {
  /** Keeps each request's body in the journal, as `request`. Off by default, since bodies hold prompts. */
  captureBodies: boolean;
}
