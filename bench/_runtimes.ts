import { execFileSync } from "node:child_process";
import process from "node:process";

/** A runtime, and the command that runs a file in it. */
export interface Runtime {
  label: string;
  command: [string, ...string[]];
}

const FINDERS: Record<string, () => Runtime> = {
  node(): Runtime {
    const { node } = process.versions;
    if (!node.startsWith("24.")) throw new Error("Cannot get node@24 from npm, which needs install scripts");
    return { label: `node ${node}`, command: [process.execPath] };
  },
  deno: () => ({ label: "deno 2.9.6", command: [fromNpm("deno", "2.9.6", "eval"), "run", "--allow-all"] }),
  bun: () => ({ label: "bun 1.5.0", command: [fromNpm("bun", "1.5.0", "--eval")] }),
};

export const RUNTIME_NAMES: string[] = Object.keys(FINDERS);

export function findRuntime(name: string): Runtime {
  if (!RUNTIME_NAMES.includes(name)) throw new Error(`Cannot use "${name}": choose from ${RUNTIME_NAMES.join(", ")}`);
  return FINDERS[name]!();
}

/** Finds the binary itself, so that no start includes that of npx. */
function fromNpm(name: string, wanted: string, evaluate: string): string {
  const spec = `${name}@${wanted}`;
  const question = `console.log(JSON.stringify([process.execPath, process.versions.${name}]))`;
  const [path, version] = JSON.parse(execFileSync("npx", ["-y", spec, evaluate, question], { encoding: "utf8" }));
  if (version !== wanted) throw new Error(`Cannot get ${spec} from npm, which needs install scripts`);
  return path;
}
