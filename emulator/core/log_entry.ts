/** One line of the emulator's log. */
export interface LogEntry {
  /** The namespace's time, in epoch milliseconds. */
  at: number;
  /** The namespace in which it happened. */
  namespace: string;
  /** How much it matters. Each request has a `debug` line. */
  level: "debug" | "info" | "warn" | "error";
  /** Who speaks: a part of the emulator, or (`agent`, `function`) the output of the user's own process. */
  source: "request" | "model" | "execution" | "session" | "agent" | "function";
  /** What happened, as one readable line. */
  message: string;
  /** The identifiers that tie the line to a session, an execution or a request. */
  details?: Record<string, unknown>;
}
