import { runProgram } from "./_processes.ts";
import { report } from "./_report.ts";
import type { Runtime } from "./_runtimes.ts";

/** One whole job, against the least that any job costs: a new process that sends its callback. */
export function job(runtime: Runtime): void {
  const [ours, floor] = runProgram<[number, number]>(runtime, "job", ...runtime.command);
  report("One whole job on a warm emulator", "ms", ours, ["one callback", floor], { max: 2 });
}
