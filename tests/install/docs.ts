import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import process from "node:process";
import { test } from "node:test";
import deno from "../../deno.json" with { type: "json" };
import { ROOT } from "./_project.ts";

const ENTRY_POINTS = Object.values(deno.exports);

test("each entry point has module docs", () => {
  for (const file of ENTRY_POINTS) {
    assert.match(readFileSync(join(ROOT, file), "utf8"), /^(#!.*\n)?\/\*\*\n \* \S.*?\* @module\n \*\//s, file);
  }
});

test("each public symbol has JSDoc and explicit types", () => {
  const options = { cwd: ROOT, encoding: "utf8", env: { ...process.env, NO_COLOR: "1" } } as const;
  const { status, stderr } = spawnSync(process.execPath, ["doc", "--lint", ...ENTRY_POINTS], options);
  assert.ok(status === 0 || stderr.includes("documentation lint error"), stderr);
  // Deno counts every type of an npm package as private.
  assert.deepEqual(stderr.match(/^error\[(?!private-type-ref).*\n.*/gm), null);
});
