import { isRecord } from "../../commons/_is_record.ts";
import { parseJson } from "../core/_parse_json.ts";
import type { Scope } from "../core/_scope.ts";
import { readPayload } from "./_operation.ts";

const LEVELS = ["debug", "info", "warn", "error"] as const;

/** Logs a line of a function's output. A JSON line, as the SDK's logger writes it, is taken apart. */
export function logOutput(scope: Scope, line: string, stream: "stdout" | "stderr", executionArn?: string): void {
  const source = executionArn ? { executionArn } : {};
  const record = line.startsWith("{") && readPayload(line, parseJson);
  if (isRecord(record) && "message" in record) {
    const { level: given, message, timestamp: _, ...details } = record;
    const level = LEVELS.find((level) => typeof given === "string" && level === given.toLowerCase());
    const text = typeof message === "string" ? message : JSON.stringify(message);
    if (level) return scope.log(level, "function", text, { ...source, ...details });
  }
  scope.log(stream === "stderr" ? "warn" : "info", "function", line, source);
}
