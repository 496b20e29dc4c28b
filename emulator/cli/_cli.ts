import process from "node:process";
import { messageOf } from "../../commons/_message_of.ts";
import { VERSION } from "../_version.ts";
import { parseFlags, UsageError } from "./_flags.ts";
import { HELP } from "./_help.ts";
import { printable } from "./_log_formats.ts";
import { run } from "./_run.ts";
import { serve } from "./_serve.ts";

/** Runs the program, and resolves to its exit code. */
export async function cli(args: string[]): Promise<number> {
  try {
    const { command, operands, flags } = parseFlags(args);
    if (flags.help || flags.version) {
      console.log(flags.help ? HELP : VERSION);
      return 0;
    }
    if (command === "serve" && operands.length === 0) return await serve(flags);
    if (command === "run" && operands.length === 1) return await run(operands[0]!, flags);
    if (command === "serve") throw new UsageError(`serve takes only flags, not "${operands[0]}"`);
    if (command === "run") throw new UsageError(`run takes one FUNCTION, and got ${operands.length}`);
    throw new UsageError(`The command must be serve or run${command === undefined ? "" : `, not "${command}"`}`);
  } catch (error) {
    const usage = error instanceof UsageError;
    process.stderr.write(`error: ${printable(messageOf(error))}\n${usage ? "See bedrock-emulator --help\n" : ""}`);
    return usage ? 2 : 1;
  }
}
