/** An operation that scripts can answer. */
export type ModelOperation =
  | "Converse"
  | "ConverseStream"
  | "InvokeModel"
  | "InvokeModelWithResponseStream"
  | "InvokeModelWithBidirectionalStream"
  | "InvokeHarness"
  | "InvokeAgent"
  | "ApplyGuardrail";

/** What a script's function is told of a call. It is the same for every operation and model family. */
export interface ModelCall {
  /** The operation's name. */
  operation: ModelOperation;
  /** The decoded model ID or ARN, or else the ID of the harness, agent or guardrail. */
  modelId: string;
  /** How many calls the namespace answered before this one. */
  callIndex: number;
  /** How many assistant messages follow the user's last words. */
  turnIndex: number;
  /** The text of the last user message that holds more than tool results. */
  lastUserText: string;
  /** The text of the system prompt. */
  systemText: string;
  /** The conversation, with each message's text blocks joined by newlines. */
  messages: { role: "user" | "assistant" | "system"; text: string }[];
  /** The names of the declared tools. */
  tools: string[];
  /** `auto`, `any`, `none`, or the name of the forced tool. */
  toolChoice: string;
  /** The tool results in the last message. JSON results come as JSON text. */
  toolResults: { toolUseId: string; name: string | undefined; text: string; isError: boolean }[];
}
