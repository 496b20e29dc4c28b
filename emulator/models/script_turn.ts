import type { TextMatch } from "./script.ts";

/** One answer. Its blocks come in this order: `reasoning`, `text`, `json`, `toolResult`, `toolUse`. */
export interface ScriptTurn {
  /** What the model says. */
  text?: string;
  /** The same, as the exact deltas of a stream. */
  chunks?: readonly string[];
  /** The characters in each delta, in place of the setting. */
  chunkSize?: number;
  /** The wait before each delta, in place of the setting. */
  delayMsPerChunk?: number;
  /** What the model thinks first. */
  reasoning?: string;
  /** Structured output, in the form that the call asks for: JSON text or a tool call. */
  json?: unknown;
  /** The tools that the model calls. */
  toolUse?: ScriptToolUse | readonly ScriptToolUse[];
  /** For a harness: the result of a tool that it ran itself. */
  toolResult?: readonly ({ text: string } | { json: unknown })[];
  /** For Nova Sonic: what the model heard in a spoken turn. */
  userTranscript?: string;
  /** Makes a guardrail intervene. Its `text` replaces all but the reasoning. */
  guardrail?: boolean | { text?: string; trace?: Record<string, unknown> };
  /** Replaces the stop reason that follows from the blocks. */
  stopReason?: ModelStopReason;
  /** Replaces the estimated token counts. */
  usage?: Partial<ModelUsage>;
  /** Skips the script unless the last message holds a result of this tool, with this text if one is given. */
  expectToolResult?: { name: string; text?: TextMatch };
  /** Makes the call fail or falter. */
  fault?: ModelFaultType | ModelFault;
}

/** A tool call by the model. */
export interface ScriptToolUse {
  /** The tool's name. */
  name: string;
  /** Its arguments. `{}` by default. */
  input?: unknown;
  /** By default drawn from the emulator's seed. */
  toolUseId?: string;
}

/** Why the model stopped, in Converse's words. Each family renders its own. */
export type ModelStopReason =
  | "end_turn"
  | "tool_use"
  | "max_tokens"
  | "stop_sequence"
  | "guardrail_intervened"
  | "content_filtered";

/** The token counts of a call. */
export interface ModelUsage {
  /** The prompt's tokens, without those of the cache. */
  inputTokens: number;
  /** The answer's tokens. */
  outputTokens: number;
  /** The sum of the other four. */
  totalTokens: number;
  /** The tokens read from the prompt cache. */
  cacheReadInputTokens?: number;
  /** The tokens written to the prompt cache. */
  cacheWriteInputTokens?: number;
}

/** A way in which a model call goes wrong. */
export type ModelFaultType =
  | "throttling"
  | "validation"
  | "access_denied"
  | "resource_not_found"
  | "model_timeout"
  | "internal_server"
  | "service_unavailable"
  | "mid_stream_exception"
  | "truncated_frame"
  | "max_tokens"
  | "latency";

/** A fault with its details. */
export interface ModelFault {
  /** What goes wrong. */
  type: ModelFaultType;
  /** Replaces Bedrock's own message. */
  message?: string;
  /** How many deltas arrive before a stream breaks. 1 by default. */
  afterChunks?: number;
  /** The exception that breaks a stream, such as `throttlingException`. */
  exceptionType?: string;
  /** The wait of a `latency` fault. 1000 by default. */
  latencyMs?: number;
}
