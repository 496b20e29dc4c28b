import type { Logger } from "../../commons/mod.ts";
import { defineTool, type Tool } from "../../tool/mod.ts";

/** A tool named `echo` that returns its input. */
export function echo(input: NonNullable<Tool["input"]>): Tool {
  return defineTool({ name: "echo", description: "Echoes.", input, run: (value) => value });
}

/** A tool with no arguments. */
export function doing(run: Tool["run"], name = "work"): Tool {
  return defineTool({ name, description: "Works.", run });
}

/** A logger that keeps each call as `[level, ...arguments]`. */
export function recordingLogger(): Logger & { lines: unknown[][] } {
  const lines: unknown[][] = [];
  const at = (level: string) => (...args: unknown[]) => void lines.push([level, ...args]);
  return { lines, debug: at("debug"), info: at("info"), warn: at("warn"), error: at("error") };
}
