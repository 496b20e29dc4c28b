import { spawnSync } from "node:child_process";
import { dirname } from "node:path";
import process from "node:process";
import { fileURLToPath } from "node:url";
import { messageOf } from "../commons/_message_of.ts";

/** About the longest string that V8 holds, which is less than AgentCore takes unzipped. */
const MAX_OUTPUT_BYTES = 500_000_000;

/** What bundled CommonJS expects to find. They are globals, so that the code may declare the same names. */
const COMMONJS = `globalThis.require ??= process.getBuiltinModule("node:module").createRequire(import.meta.url);
globalThis.__dirname ??= import.meta.dirname;
globalThis.__filename ??= import.meta.filename;
`;

/**
 * One ES module for Node that holds the module at `url`, with its imports resolved as this runtime would. It fails if
 * the module lacks the `required` export.
 */
export async function bundle(url: string, required?: string): Promise<string> {
  const entry = url.startsWith("file:") ? fileURLToPath(url) : url;
  // A bundle names its sources from this folder, so the caller's working directory does not change it.
  const folder = entry === url ? process.cwd() : dirname(entry);
  try {
    const code = await (process.versions.deno ? withDeno : withEsbuild)(entry, folder);
    if (required && !exportsOf(code).includes(required)) throw new Error(`it has no "${required}" export`);
    return COMMONJS + code.replace(/^#!.*/, "");
  } catch (cause) {
    throw new Error(`Cannot bundle "${entry}": ${messageOf(cause)}`, { cause });
  }
}

/** Both bundlers end their output with one list of the exports. */
function exportsOf(code: string): string[] {
  const list = code.slice(code.lastIndexOf("\nexport {\n")).split("};")[0]!;
  return list.match(/[\w$]+(?=,?$)/gm) ?? [];
}

/** Only Deno knows a deno.json's imports, and `jsr:`, `npm:` and `https:`. */
function withDeno(entry: string, cwd: string): string {
  const args = ["bundle", "--quiet", "--keep-names", "--allow-import", entry];
  const options = { cwd, encoding: "utf8", maxBuffer: MAX_OUTPUT_BYTES } as const;
  const { status, stdout, stderr, error } = spawnSync(process.execPath, args, options);
  if (status !== 0) throw error ?? new Error(stderr.trim());
  return stdout;
}

async function withEsbuild(entry: string, absWorkingDir: string): Promise<string> {
  const { build } = await import("esbuild").catch((cause) => {
    if (cause.code !== "ERR_MODULE_NOT_FOUND") throw cause;
    throw new Error(
      'esbuild is not installed. Add it with "npm install --save-dev esbuild" or "bun add --dev esbuild"',
    );
  });
  const { outputFiles } = await build({
    entryPoints: [entry],
    absWorkingDir,
    bundle: true,
    write: false,
    format: "esm",
    platform: "node",
    target: "node22",
    // A job's error type is often the name of a class.
    keepNames: true,
    logLevel: "silent",
  });
  return outputFiles[0]!.text;
}
