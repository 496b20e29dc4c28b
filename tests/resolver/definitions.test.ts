import assert from "node:assert/strict";
import { test } from "node:test";
import { toStandardJsonSchema } from "@valibot/to-json-schema";
import { type } from "arktype";
import * as v from "valibot";
import { z } from "zod";
import { toFunctionSchema, toGatewaySchema, toOpenApiSchema } from "../../resolver/mod.ts";
import type { Tool } from "../../tool/mod.ts";
import { doing, echo } from "../tool/_support.ts";

const toGateway = (tool: Tool, targetName = "shop") => toGatewaySchema([tool], { targetName }).inlinePayload[0]!;
const toOperation = (tool: Tool) => toOpenApiSchema([tool]).paths[`/${tool.name}`]!.post;

const SCHEMAS = {
  zod: z.object({
    lines: z.array(z.object({ sku: z.string() }).meta({ id: "Line" })).min(1),
    note: z.string().nullable(),
    size: z.enum(["l", "m"]),
    qty: z.int().min(1).default(2),
  }),
  valibot: toStandardJsonSchema(v.object({
    lines: v.pipe(v.array(v.object({ sku: v.string() })), v.minLength(1)),
    note: v.nullable(v.string()),
    size: v.union([v.literal("l"), v.literal("m")]),
    qty: v.optional(v.pipe(v.number(), v.integer(), v.minValue(1)), 2),
  })),
  ArkType: type({
    lines: type({ sku: "string" }).array().atLeastLength(1),
    note: "string|null",
    size: "'l'|'m'",
    qty: "number.integer>=1 = 2",
  }),
};

const size = { type: "string", description: 'One of "l", "m".' };
const qty = { type: "integer", description: "At least 1. Default 2." };
const line = { type: "object", properties: { sku: { type: "string" } }, required: ["sku"] };
const lines = { type: "array", description: "At least 1 item.", items: line };

for (const [library, input] of Object.entries(SCHEMAS)) {
  test(`toFunctionSchema() puts structure, enums, bounds and defaults in words, with ${library}`, () => {
    assert.deepEqual(toFunctionSchema([echo(input)]).functions, [{
      name: "echo",
      description: "Echoes.",
      parameters: {
        lines: { type: "array", description: "As JSON: array of {sku: string}. At least 1 item.", required: true },
        note: { type: "string", required: false },
        size: { ...size, required: true },
        qty: { ...qty, required: false },
      },
      requireConfirmation: "DISABLED",
    }]);
  });

  test(`toGatewaySchema() and toOpenApiSchema() use only the five plain keywords, with ${library}`, () => {
    const schema = (note: object) => ({
      type: "object",
      properties: { lines, note, size, qty },
      required: ["lines", "size"],
    });
    assert.deepEqual(toGateway(echo(input)), {
      name: "echo",
      description: "Echoes.",
      inputSchema: schema({ type: "string" }),
    });
    assert.deepEqual(toOperation(echo(input)).requestBody, {
      required: true,
      content: { "application/json": { schema: schema({ type: "string", description: "note" }) } },
    });
  });
}

test("toFunctionSchema() declares objects and mixed unions as strings of JSON", () => {
  const input = z.object({
    to: z.object({ city: z.string().describe("In full"), floor: z.int().max(9).optional() }).describe("Where"),
    id: z.union([z.string(), z.number()]),
    mail: z.email(),
  });
  assert.deepEqual(toFunctionSchema([echo(input)]).functions[0]!.parameters, {
    to: {
      type: "string",
      description: "Where. As JSON: {city: string (In full), floor?: integer (at most 9)}.",
      required: true,
    },
    id: { type: "string", description: "As JSON: string or number.", required: true },
    mail: { type: "string", description: "In email format.", required: true },
  });
});

test("toFunctionSchema() keeps each choice's own description, and the keys of a record over an enum", () => {
  const input = z.object({
    ship: z.union([z.literal("air").describe("1 day"), z.literal("sea").describe("6 weeks")]),
    stock: z.partialRecord(z.enum(["north", "south"]), z.number()),
  });
  const { ship, stock } = toFunctionSchema([echo(input)]).functions[0]!.parameters;
  assert.equal(ship!.description, 'String (one of "air"; 1 day) or string (one of "sea"; 6 weeks).');
  assert.equal(stock!.description, "As JSON: {north?: number, south?: number}.");
});

test("toFunctionSchema() merges a field that both sides of an intersection declare", () => {
  const input = toStandardJsonSchema(v.intersect([
    v.object({ to: v.object({ city: v.string() }) }),
    v.object({ to: v.object({ floor: v.number() }) }),
  ]));
  const { to } = toFunctionSchema([echo(input)]).functions[0]!.parameters;
  assert.equal(to!.description, "As JSON: {city: string, floor: number}.");
});

test("toFunctionSchema() names the tool that breaks a rule or a quota", () => {
  const six = echo(z.object(Object.fromEntries([..."abcdef"].map((name) => [name, z.string()]))));
  const cases: [Tool, RegExp][] = [
    [six, /"echo": it has 6 parameters, and the quota is 5/],
    [doing(() => 1, "a__b"), /"a__b": the name "a__b" must be/],
    [echo(z.object({ _id: z.string() })), /"echo": the parameter name "_id"/],
    [{ ...doing(() => 1), description: "x".repeat(1201) }, /"work": the description has 1201 characters/],
    [echo(z.object({ a: z.enum(["b"]).describe("x".repeat(495)) })), /"echo": the description of "a".* limit is 500/],
    [echo(z.record(z.string(), z.string())), /"echo": input is a record/],
  ];
  for (const [tool, message] of cases) assert.throws(() => toFunctionSchema([tool]), message);
  assert.equal(Object.keys(toFunctionSchema([six], { maxParameters: 6 }).functions[0]!.parameters).length, 6);
});

test("toOpenApiSchema() writes a 3.0.0 document with a POST for each tool", () => {
  const { openapi, info, paths } = toOpenApiSchema([doing(() => 1)], { title: "Shop" });
  assert.deepEqual([openapi, info], ["3.0.0", { title: "Shop", version: "1.0.0" }]);
  const { responses, ...operation } = paths["/work"]!.post;
  assert.deepEqual(operation, { operationId: "work", description: "Works." });
  assert.deepEqual(Object.keys(responses), ["200", "400", "422", "500"]);
  assert.ok(Object.values(responses).every(({ description, content }) => description && content["application/json"]));
  assert.throws(() => toOpenApiSchema([doing(() => 1, "a/b")]), /OpenAPI definition of tool "a\/b"/);
});

test("toFunctionSchema() and the other writers each carry requireConfirmation", () => {
  const tool = { ...doing(() => 1), requireConfirmation: true };
  assert.equal(toFunctionSchema([tool]).functions[0]!.requireConfirmation, "ENABLED");
  assert.equal(toOperation(tool)["x-requireConfirmation"], "ENABLED");
  assert.match(toGateway(tool).description, /Ask the user to confirm/);
});

test("toGatewaySchema() merges a union of objects, and stops at recursion", () => {
  const Part = z.object({
    pay: z.discriminatedUnion("by", [
      z.object({ by: z.literal("cash") }),
      z.object({ by: z.literal("card"), pin: z.int() }),
    ]),
    get next() {
      return Part.optional();
    },
  });
  assert.deepEqual(toGateway(echo(Part)).inputSchema.properties, {
    pay: {
      type: "object",
      description: '{by: string (one of "cash")} or {by: string (one of "card"), pin: integer}.',
      properties: { by: { type: "string", description: 'One of "cash", "card".' }, pin: { type: "integer" } },
      required: ["by"],
    },
    next: { type: "object", description: "Object nested in the same form.", properties: {} },
  });
});

test("toGatewaySchema() names the tool and the field that has no one type", () => {
  const id = z.union([z.string(), z.number()]);
  assert.throws(
    () => toGateway(echo(z.object({ id }))),
    /"echo": "id" must have one type here, but is string or number/,
  );
  assert.throws(() => toGateway(echo(z.object({ a: z.array(z.any()) }))), /"a.items" must have one type/);
  assert.equal(
    toOperation(echo(z.object({ id }))).requestBody?.content["application/json"].schema.properties?.id?.type,
    "string",
  );
});

test("toGatewaySchema() keeps the prefixed name within 64 characters", () => {
  assert.equal(toGateway(doing(() => 1, "a".repeat(57))).name.length, 57);
  assert.throws(() => toGateway(doing(() => 1, "a".repeat(58))), /tool "a+": the name "shop___a+" has 65 characters/);
  assert.throws(() => toGateway(doing(() => 1), "my_shop"), /targetName "my_shop"/);
});
