import type { ModelCall, ModelOperation } from "./model_call.ts";
import type { ScriptTurn } from "./script_turn.ts";

/** What the model says in one kind of conversation. The first script that fits a call answers it. */
export interface Script {
  /** Names the script in the log, the journal and the stats. */
  id: string;
  /** A note for readers. */
  description?: string;
  /** The calls that it is for. By default all. */
  match?: ScriptMatch | ((call: ModelCall) => boolean);
  /** The answer to the user's last words, then the answer after each round of tool results. */
  turns: readonly (ScriptTurn | ((call: ModelCall) => ScriptTurn | Promise<ScriptTurn>))[];
  /** How many calls it answers. By default there is no limit. */
  times?: number;
}

/** A substring in any case, a regular expression, or both. `flags` is `i` by default. */
export type TextMatch = string | RegExp | { contains?: string; regex?: string; flags?: string };

/** Conditions on a call. All must hold. */
export interface ScriptMatch {
  /** The whole model ID or ARN, in any case. `*` stands for any text. */
  modelId?: string;
  /** One operation, or any of several. */
  operation?: ModelOperation | readonly ModelOperation[];
  /** The text of the last user message that holds more than tool results. */
  lastUserText?: TextMatch;
  /** The text of the system prompt. An empty one never matches. */
  systemText?: TextMatch;
  /** The SHA-256 of that text, in hex. */
  systemHash?: string;
  /** The name of the schema in `outputConfig`. A string must equal it, in any case. */
  jsonSchemaName?: TextMatch;
  /** Tools that must all be declared. */
  toolsInclude?: readonly string[];
  /** `auto`, `any`, `none`, or the name of the forced tool. */
  toolChoice?: string;
  /** The text of any tool result in the last message. */
  toolResultText?: TextMatch;
  /** The tool that any result in the last message comes from. */
  toolResultName?: string;
  /** Whether any message holds a document. */
  hasDocument?: boolean;
  /** Whether any message holds an image. */
  hasImage?: boolean;
  /** How many calls the namespace answered before this one. */
  callIndex?: number;
}
