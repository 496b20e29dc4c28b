/** One request to an emulated service. It holds no prompt text, unless the `captureBodies` setting is on. */
export interface JournalEntry {
  /** Always `bedrock`. */
  service: "bedrock";
  /** The namespace that answered. */
  namespace: string;
  /** The operation's name, such as `Converse`. */
  operationId?: string;
  /** The HTTP method. */
  method: string;
  /** The path, without its query. */
  path: string;
  /** The HTTP status, or 0 for a dropped request. */
  status: number;
  /** Real time until the answer's headers. */
  durationMs: number;
  /** Whether the request named no known operation. */
  unmatched: boolean;
  /** The namespace's time, in ISO 8601. */
  at: string;
  /** The fault rule that fired. */
  faultId?: string;
  /** The wait that fault rules added. */
  delayMs?: number;
  /** Facts about the call, such as `modelId`, `script`, `stopReason` and `runtimeSessionId`. */
  ids?: Record<string, string>;
  /** Why the request was refused. */
  error?: string;
  /** Why no script answered. */
  miss?: string;
  /** With `captureBodies`, the request's body: parsed if it is JSON, else text. */
  request?: unknown;
}

/** Which journal entries to list. Every given field must hold. */
export interface JournalQuery {
  /** The operation's name. */
  operationId?: string | undefined;
  /** The HTTP method. */
  method?: string | undefined;
  /** The whole path. */
  path?: string | undefined;
  /** The HTTP status. */
  status?: number | undefined;
  /** The fault rule that fired. */
  faultId?: string | undefined;
  /** The earliest time, in epoch milliseconds. */
  since?: number | undefined;
  /** Keeps only this many of the newest. */
  limit?: number | undefined;
}

/** Counts of all requests, those that have left the journal included. */
export interface Metrics {
  /** How many there were. */
  requests: number;
  /** By operation and status, such as `"Converse 200"`. */
  byOperation: Record<string, number>;
  /** Those that named no known operation. */
  unmatched: { method: string; path: string; count: number }[];
  /** How many met a fault rule. */
  faults: number;
  /** The sum of their durations. */
  totalDurationMs: number;
}
