import assert from "node:assert/strict";
import { test } from "node:test";
import { createLambdaHandler } from "../../resolver/mod.ts";
import { createFunctionEvent } from "../../emulator/mod.ts";

test("Logger takes methods with the signature of Powertools' Logger", async () => {
  const lines: string[] = [];
  const log = (message: string, ..._extra: [Error | string] | Record<string, unknown>[]) => void lines.push(message);
  const handler = createLambdaHandler({ tools: [], logger: { debug: log, info: log, warn: log, error: log } });
  await handler(createFunctionEvent("absent"));
  assert.equal(lines.length, 1);
});
