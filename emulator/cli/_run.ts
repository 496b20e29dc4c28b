import process from "node:process";
import { messageOf } from "../../commons/_message_of.ts";
import type { LogEntry } from "../core/log_entry.ts";
import type { Execution } from "../lambda/mod.ts";
import type { Flags } from "./_flags.ts";
import { aborted, interruptible } from "./_interruption.ts";
import { elapsed, paint, prettyLine, printable } from "./_log_formats.ts";
import { parseJsonText, readJson } from "./_read_json.ts";
import { start } from "./_start.ts";

const INTERRUPTED = 130;

/** The `run` command. */
export async function run(module: string, flags: Flags): Promise<number> {
  const input = await readInput(flags);
  return await interruptible(async (signal) => {
    const server = await start(flags, { defaultPort: 0, pretty: timeline() });
    const inspector = `${server.url}/__admin/ui`;
    try {
      if (flags.ui) process.stderr.write(`The inspector is at ${inspector}\n`);
      const code = report(await server.runFunction(module, input, { realTime: flags["real-time"] ?? false, signal }));
      if (signal.aborted) return INTERRUPTED;
      if (flags.ui) {
        process.stderr.write(`The inspector stays open at ${inspector} until Ctrl-C\n`);
        await aborted(signal);
      }
      return code;
    } finally {
      await server.close();
    }
  });
}

async function readInput({ input = "{}", "input-file": file }: Flags): Promise<unknown> {
  try {
    return file === undefined ? parseJsonText(input) : await readJson(file);
  } catch (cause) {
    const source = file === undefined ? "--input" : `the input from "${file}"`;
    throw new Error(`Cannot read ${source}: ${messageOf(cause)}`, { cause });
  }
}

/** Lines that count time from the first one. The emulator's own debug lines, one for each request, are left out. */
function timeline(): (entry: LogEntry) => string | undefined {
  let origin: number | undefined;
  return (entry) => {
    if (entry.level === "debug" && entry.source !== "agent" && entry.source !== "function") return undefined;
    origin ??= entry.at;
    return prettyLine(elapsed(entry.at - origin), entry);
  };
}

function report({ status, result = null, error }: Execution): number {
  if (status === "SUCCEEDED") {
    process.stdout.write(`${JSON.stringify(result, null, process.stdout.isTTY ? 2 : 0)}\n`);
    return 0;
  }
  if (status === "FAILED") {
    process.stderr.write(`${paint("red", "error")}: ${printable(`${error?.type}: ${error?.message}`)}\n`);
  }
  return 1;
}
