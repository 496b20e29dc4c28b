import { isRecord } from "../../commons/_is_record.ts";
import type { LogEntry } from "../core/log_entry.ts";

const LEVELS = ["debug", "info", "warn", "error"] as const;

/** Reads a line of an agent's output. A JSON object with a `message`, as the worker writes, is unpacked. */
export function parseOutput(
  line: string,
  stream: "stdout" | "stderr",
): Pick<LogEntry, "level" | "message" | "details"> {
  const plainLevel = stream === "stderr" ? "warn" : "info";
  const { level, message, ...details } = fieldsOf(line);
  if (typeof message !== "string") return { level: plainLevel, message: line };
  const named = LEVELS.find((name) => typeof level === "string" && level.toLowerCase().startsWith(name));
  return { level: named ?? plainLevel, message, details };
}

function fieldsOf(line: string): Record<string, unknown> {
  try {
    const value: unknown = line.startsWith("{") && JSON.parse(line);
    return isRecord(value) ? value : {};
  } catch {
    return {};
  }
}
