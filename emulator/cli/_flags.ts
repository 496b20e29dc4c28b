import { parseArgs } from "node:util";
import { messageOf } from "../../commons/_message_of.ts";

/** A mistake in the command line. */
export class UsageError extends Error {}

const OPTIONS = {
  "agent": { type: "string", multiple: true },
  "agent-command": { type: "string" },
  "agent-url": { type: "string", multiple: true },
  "action-group": { type: "string", multiple: true },
  "scripts": { type: "string" },
  "watch": { type: "boolean" },
  "strict": { type: "boolean" },
  "default-text": { type: "string" },
  "defaults": { type: "string" },
  "validation": { type: "string" },
  "port": { type: "string" },
  "host": { type: "string" },
  "log": { type: "string" },
  "admin-key": { type: "string" },
  "seed": { type: "string" },
  "input": { type: "string" },
  "input-file": { type: "string" },
  "real-time": { type: "boolean" },
  "ui": { type: "boolean" },
  "help": { type: "boolean", short: "h" },
  "version": { type: "boolean" },
} as const;

const RUN_ONLY = ["input", "input-file", "real-time", "ui"] as const;

/** The flags, as they were typed. */
export type Flags = ReturnType<typeof parseArgs<{ options: typeof OPTIONS }>>["values"];

/** Splits a command line, and refuses flags that are unknown or do not go together. */
export function parseFlags(args: string[]): { command: string | undefined; operands: string[]; flags: Flags } {
  let parsed: { values: Flags; positionals: string[] };
  try {
    parsed = parseArgs({ args, options: OPTIONS, allowPositionals: true });
  } catch (error) {
    throw new UsageError(messageOf(error).replace(/\. To specify a positional.*/s, ""));
  }
  const { values: flags, positionals: [command, ...operands] } = parsed;

  const misplaced = command === "serve" && RUN_ONLY.find((name) => flags[name] !== undefined);
  if (misplaced) throw new UsageError(`--${misplaced} is only for run`);
  if (flags.watch && flags.scripts === undefined) throw new UsageError("--watch needs --scripts");
  if (flags.input !== undefined && flags["input-file"] !== undefined) {
    throw new UsageError("Give --input or --input-file, not both");
  }
  return { command, operands, flags };
}

/** Reads a flag's value as a whole number. */
export function wholeNumber(flag: string, text: string, most: number): number {
  if (/^\d+$/.test(text) && Number(text) <= most) return Number(text);
  throw new UsageError(`--${flag} must be a whole number from 0 to ${most}, not "${text}"`);
}

/** Reads a flag's value as one of a few words. */
export function oneOf<const T extends string>(flag: string, text: string, choices: readonly T[]): T {
  if (choices.includes(text as T)) return text as T;
  throw new UsageError(`--${flag} must be one of ${choices.join(", ")}, not "${text}"`);
}
