/** A script in SignalWire's markup language. */
export interface SwmlDocument {
  /** `"1.0.0"`. */
  version: string;
  /** Lists of verbs, by name. The script starts at `main`. */
  sections: { main: (string | object)[]; [name: string]: (string | object)[] };
}

/**
 * Something that the `amazon_bedrock` agent does once it has spoken a tool's answer. It ignores the `ai` verb's other
 * actions with no error, so those are `never`.
 */
export interface SwaigAction extends
  Partial<
    Record<
      | "say"
      | "stop"
      | "hangup"
      | "hold"
      | "toggle_functions"
      | "context_switch"
      | "change_context"
      | "change_step"
      | "user_input"
      | "playback_bg"
      | "stop_playback_bg",
      never
    >
  > {
  /** With `SWML`: ends the agent, and hands the call to that script. */
  transfer?: boolean;
  /** A script to run, after which the agent resumes. */
  SWML?: SwmlDocument | string;
  /** Sets keys of `global_data`. */
  set_global_data?: Record<string, unknown>;
  /** Removes keys of `global_data`. */
  unset_global_data?: string | string[];
  /** Sets keys of this tool's `meta_data`. */
  set_meta_data?: Record<string, unknown>;
  /** Removes keys of this tool's `meta_data`. */
  unset_meta_data?: string | string[];
}

/** The reply to a tool call from the `amazon_bedrock` agent. */
export interface SwaigReply {
  /** What the model reads. */
  response?: string;
  /** What the agent does after it has spoken. */
  action?: SwaigAction | SwaigAction[];
  /** Only the `ai` verb reads this. */
  post_process?: never;
}
