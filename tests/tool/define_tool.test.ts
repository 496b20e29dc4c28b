import assert from "node:assert/strict";
import { test } from "node:test";
import { toStandardJsonSchema } from "@valibot/to-json-schema";
import { type } from "arktype";
import * as v from "valibot";
import { z } from "zod";
import { defineTool, toToolConfig } from "../../tool/mod.ts";
import { doing, echo } from "./_support.ts";

test("defineTool() types the input of run from the schema's output, and the event from the surface", () => {
  const tool = defineTool({
    name: "length",
    description: "Counts.",
    input: z.object({ words: z.string().transform((text) => text.split(" ")) }),
    run({ words }, context) {
      // @ts-expect-error: only a phone call has a caller.
      context.event.caller_id;
      if (context.surface === "swaig") context.event.caller_id satisfies string;
      if (context.surface === "function") context.event.sessionAttributes satisfies Record<string, string>;
      return (words satisfies string[]).length;
    },
  });
  const event = { toolUseId: "1", name: "length", input: {} };
  assert.equal(tool.run({ words: ["a", "b"] }, { surface: "converse", event, signal: AbortSignal.abort() }), 2);
});

test("defineTool() types the input of run from valibot and ArkType too", () => {
  const about = { name: "twice", description: "Doubles." };
  const byValibot = defineTool({
    ...about,
    input: toStandardJsonSchema(v.object({ n: v.optional(v.number(), 1) })),
    run: ({ n }) => n * 2,
  });
  const byArkType = defineTool({ ...about, input: type({ n: "string.numeric.parse" }), run: ({ n }) => n * 2 });
  for (const tool of [byValibot, byArkType]) {
    // @ts-expect-error: `n` is a number.
    ({ n: "2" }) satisfies Parameters<typeof tool.run>[0];
    assert.equal(tool.run({ n: 2 }, undefined as never), 4);
  }
});

test("defineTool() names the tool whose schema it cannot use", () => {
  const cases: [unknown, RegExp][] = [
    [{ type: "object" }, /input must be a Standard Schema/],
    [v.object({}), /gives no JSON Schema.*toStandardJsonSchema/],
    [z.string(), /must be an object schema/],
    [z.union([z.object({ a: z.string() }), z.object({ b: z.string() })]), /must be an object schema/],
    [z.object({ a: z.string() }).nullable(), /must be an object schema/],
    [z.object({ when: z.date() }), /Date/],
    [toStandardJsonSchema(v.object({ when: v.date() })), /date/],
    [type({ when: "Date" }), /date/i],
  ];
  for (const [input, reason] of cases) {
    assert.throws(() => echo(input as never), /Cannot define tool "echo": /);
    assert.throws(() => echo(input as never), reason);
  }
});

test("defineTool() refuses a definition with a part missing", () => {
  const whole = { name: "a", description: "A.", run() {} };
  assert.throws(() => defineTool({ ...whole, name: "" }), /name must be a string/);
  assert.throws(() => defineTool({ ...whole, description: " " }), /tool "a": description must be/);
  assert.throws(() => defineTool({ ...whole, run: undefined as never }), /tool "a": run must be a function/);
  assert.throws(() => defineTool({ ...whole, inputSchema: z.object({}) } as never), /"input", not in "inputSchema"/);
});

test("defineTool() refuses references that multiply without end", () => {
  let schema: z.ZodObject = z.object({});
  for (let level = 0; level < 16; level++) schema = z.object({ a: schema, b: schema }).meta({ id: `Level${level}` });
  assert.throws(() => echo(schema), /tool "echo": input has over 20000 parts/);
});

test("toToolConfig() gives each tool's whole JSON Schema", () => {
  const input = z.object({ size: z.enum(["s", "m"]).default("s"), qty: z.number().min(1) });
  assert.deepEqual(toToolConfig([echo(input), doing(() => 1)]).tools.map((tool) => tool.toolSpec), [
    {
      name: "echo",
      description: "Echoes.",
      inputSchema: {
        json: {
          type: "object",
          properties: { size: { type: "string", enum: ["s", "m"], default: "s" }, qty: { type: "number", minimum: 1 } },
          required: ["qty"],
        },
      },
    },
    { name: "work", description: "Works.", inputSchema: { json: { type: "object", properties: {} } } },
  ]);
});

test("toToolConfig() puts an object at the top of a schema that is a reference", () => {
  const { json } = toToolConfig([echo(z.object({ a: z.string() }).meta({ id: "Top" }))]).tools[0]!.toolSpec.inputSchema;
  assert.deepEqual([json.type, json.properties, json.$ref], ["object", { a: { type: "string" } }, undefined]);
});

test("toToolConfig() merges an intersection, since models refuse allOf at the top", () => {
  const input = toStandardJsonSchema(v.intersect([
    v.object({ a: v.string(), n: v.number() }),
    v.object({ b: v.optional(v.string()), n: v.pipe(v.number(), v.minValue(1)) }),
  ]));
  assert.deepEqual(toToolConfig([echo(input)]).tools[0]!.toolSpec.inputSchema.json, {
    type: "object",
    properties: {
      a: { type: "string" },
      n: { allOf: [{ type: "number" }, { type: "number", minimum: 1 }] },
      b: { type: "string" },
    },
    required: ["a", "n"],
  });
});

test("toToolConfig() tells the model to ask first when a tool requires confirmation", () => {
  const [entry] = toToolConfig([{ ...doing(() => 1), requireConfirmation: true }]).tools;
  assert.equal(entry!.toolSpec.description, "Works. Ask the user to confirm before you call this.");
});

test("toToolConfig() refuses what Converse would", () => {
  assert.throws(() => toToolConfig([]), /there are no tools/);
  assert.throws(() => toToolConfig([doing(() => 1), doing(() => 2)]), /"work": another tool has the same name/);
  assert.throws(() => toToolConfig([doing(() => 1, "a.b")]), /tool "a.b": the name/);
  assert.throws(() => toToolConfig([doing(() => 1, "a".repeat(65))]), /65 characters, and the limit is 64/);
});
