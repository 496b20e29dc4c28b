import { shorten } from "../../commons/_cut.ts";
import type { ErrorObject } from "./_schemas.ts";

const UNITS = [["d", 8.64e7], ["h", 3.6e6], ["min", 6e4], ["s", 1e3]] as const;
const MAX_ERROR_LENGTH = 200;

/** A duration for the log, such as `1.5 h`. */
export function formatDuration(ms: number): string {
  // A jump starts a little into its wait, and should still read as the whole of it.
  const [unit, size] = UNITS.find(([, size]) => ms >= size * 0.95) ?? ["ms", 1];
  return `${Number((ms / size).toFixed(1))} ${unit}`;
}

/** The end of a log line that gives a cause: one short line, or nothing without an error. */
export function formatCause(error: ErrorObject | undefined): string {
  const text = [error?.ErrorType, error?.ErrorMessage].filter(Boolean).join(": ");
  const line = shorten(text, MAX_ERROR_LENGTH).replace(/[\s\p{Cc}]+/gu, " ");
  return line && `: ${line}`;
}
