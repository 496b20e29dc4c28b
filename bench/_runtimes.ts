import { execFileSync } from "node:child_process";
import process from "node:process";

/** A runtime, and the command that runs a file in it. */
export interface Runtime {
  label: string;
  command: [string, ...string[]];
}

const FINDERS: Record<string, () => Runtime> = {
  node: () => ({ label: `node ${process.versions.node}`, command: [process.execPath] }),
  deno: () => ({ label: "deno 2.9.6", command: [fromNpm("deno@2.9.6", "eval"), "run", "--allow-all"] }),
  bun: () => ({ label: "bun 1.5.0", command: [fromNpm("bun@1.5.0", "--eval")] }),
};

export const RUNTIME_NAMES: string[] = Object.keys(FINDERS);

export function findRuntime(name: string): Runtime {
  if (!RUNTIME_NAMES.includes(name)) throw new Error(`Cannot use "${name}": choose from ${RUNTIME_NAMES.join(", ")}`);
  return FINDERS[name]!();
}

/** Finds the binary itself, so that no start includes that of npx. */
function fromNpm(spec: string, evaluate: string): string {
  return execFileSync("npx", ["-y", spec, evaluate, "console.log(process.execPath)"], { encoding: "utf8" }).trim();
}
