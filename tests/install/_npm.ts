import assert from "node:assert/strict";
import process from "node:process";
import type { TestContext } from "node:test";
import { createProject, NPX, type Project, ROOT, run } from "./_project.ts";

export const EMULATOR = "node_modules/.bin/bedrock-emulator";

/** The path of a runtime from npm. Where install scripts are off, `npx node@22` silently runs the system's Node. */
export async function runtime(name: "node" | "bun", version: string) {
  const report = `process.versions.${name} + ". " + process.execPath`;
  const [, found, path] = /^(\S+) (.+)/.exec(await run(ROOT, [...NPX, `${name}@${version}`, "-p", report]))!;
  assert.ok(found!.startsWith(`${version}.`), `npx gave ${name} ${found} for ${version}`);
  return path!;
}

/** An empty project that has installed these packages. */
export async function install(t: TestContext, ...packages: string[]) {
  const project = createProject(t, { "package.json": { type: "module" } });
  await project.run("npm", "install", "--no-audit", "--no-fund", "--prefer-offline", ...packages);
  return project;
}

/** The subtests that every way to install must pass. */
export async function testEachRuntime(t: TestContext, project: Project) {
  for (
    const [name, command, userAgent] of [
      ["Node 22", [await runtime("node", "22"), EMULATOR], /^Node\.js\/22/],
      ["Node 24", [await runtime("node", "24"), EMULATOR], /^Node\.js\/24/],
      ["Bun", [await runtime("bun", "1.5.0"), EMULATOR], /^Bun/],
      ["Deno", [process.execPath, "run", "-A", "npm:@scope/bedrock-agentcore/bedrock-emulator"], /^Deno/],
    ] as const
  ) {
    await t.test(`runs a job under ${name}`, () => project.assertRunsJob([...command], userAgent));
    await t.test(`serves the inspector under ${name}`, (t) => project.assertServesInspector(t, [...command]));
  }
}
