import { execFileSync } from "node:child_process";
import process from "node:process";

/** A runtime, and the command that runs a file in it. */
export interface Runtime {
  label: string;
  command: [string, ...string[]];
}

const FINDERS: Record<string, () => Runtime> = {
  node: () => fromNpm("node@24", "node", /^24\./),
  deno: () => ({ label: `deno ${process.versions.deno}`, command: [process.execPath, "run", "--allow-all"] }),
  bun: () => fromNpm("bun@1.5.0", "bun", /^1\./),
};

export const RUNTIME_NAMES: string[] = Object.keys(FINDERS);

export function findRuntime(name: string): Runtime {
  if (!RUNTIME_NAMES.includes(name)) throw new Error(`Cannot use "${name}": choose from ${RUNTIME_NAMES.join(", ")}`);
  return FINDERS[name]!();
}

/** Finds the binary itself, so that no start includes that of npx. */
function fromNpm(spec: string, name: string, expected: RegExp): Runtime {
  const question = `JSON.stringify([process.execPath, process.versions.${name}])`;
  const [path, version] = JSON.parse(execFileSync("npx", ["-y", spec, "-p", question], { encoding: "utf8" }));
  if (!expected.test(version)) throw new Error(`Cannot get ${spec} from npm, which needs install scripts`);
  return { label: `${name} ${version}`, command: [path] };
}
