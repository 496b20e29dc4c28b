import assert from "node:assert/strict";
import { test } from "node:test";
import { toStandardJsonSchema } from "@valibot/to-json-schema";
import { type } from "arktype";
import * as fc from "fast-check";
import * as v from "valibot";
import { z } from "zod";
import { createFunctionEvent, createGatewayEvent } from "../../emulator/platforms/mod.ts";
import { createLambdaHandler } from "../../resolver/mod.ts";
import type { Tool } from "../../tool/mod.ts";
import { echo } from "../tool/_support.ts";

type Input = NonNullable<Tool["input"]>;

/** What `run` gets, or the reprompt. */
async function send(input: Input, args: Record<string, unknown>, format: "json" | "unquoted" = "json") {
  const reply = await createLambdaHandler({ tools: [echo(input)] })(createFunctionEvent("echo", args, { format }));
  const { responseState, responseBody: { TEXT: { body } } } = reply.response.functionResponse;
  return responseState === "REPROMPT" ? body : JSON.parse(body);
}

const SCHEMAS: Record<string, Input> = {
  zod: z.object({
    skus: z.array(z.string()),
    sizes: z.array(z.number()),
    lines: z.array(z.object({ sku: z.string(), qty: z.number() })),
    address: z.object({ city: z.string(), tags: z.array(z.string()) }),
    note: z.string(),
    gift: z.boolean(),
    count: z.int(),
    price: z.number(),
    color: z.enum(["red", "007"]),
    id: z.union([z.string(), z.number()]),
    until: z.number().nullable(),
  }).partial(),
  valibot: toStandardJsonSchema(v.partial(v.object({
    skus: v.array(v.string()),
    sizes: v.array(v.number()),
    lines: v.array(v.object({ sku: v.string(), qty: v.number() })),
    address: v.object({ city: v.string(), tags: v.array(v.string()) }),
    note: v.string(),
    gift: v.boolean(),
    count: v.pipe(v.number(), v.integer()),
    price: v.number(),
    color: v.picklist(["red", "007"]),
    id: v.union([v.string(), v.number()]),
    until: v.nullable(v.number()),
  }))),
  ArkType: type({
    skus: "string[]",
    sizes: "number[]",
    lines: type({ sku: "string", qty: "number" }).array(),
    address: { city: "string", tags: "string[]" },
    note: "string",
    gift: "boolean",
    count: "number.integer",
    price: "number",
    color: "'red'|'007'",
    id: "string|number",
    until: "number|null",
  }).partial(),
};

const READABLE: [field: string, text: string, value: unknown][] = [
  ["skus", "[A1, B2]", ["A1", "B2"]],
  ["skus", '["A1","B2"]', ["A1", "B2"]],
  ["skus", '\n  [\n "a, b",\n "c\\"]" ]\n', ["a, b", 'c"]']],
  ["skus", "A1", ["A1"]],
  ["skus", "19", ["19"]],
  ["skus", "[123]", ["123"]],
  ["skus", "[007, 1.10, true, 12345678901234567890]", ["007", "1.10", "true", "12345678901234567890"]],
  ["skus", '[5" nail,B2]', ['5" nail', "B2"]],
  ["skus", "[101,102]", ["101", "102"]],
  ["skus", "[]", []],
  ["skus", "", undefined],
  ["sizes", '[1, "2", 3.5]', [1, 2, 3.5]],
  ["lines", "[{sku=A1, qty=2}]", [{ sku: "A1", qty: 2 }]],
  ["lines", "[{sku=Blue mug, qty=2}, {sku=9, qty=1}]", [{ sku: "Blue mug", qty: 2 }, { sku: "9", qty: 1 }]],
  ["lines", "{sku=A1, qty=2}", [{ sku: "A1", qty: 2 }]],
  ["lines", '[{"sku": "A1", "qty": 2, "__proto__": {"a": 1}}]', [{ sku: "A1", qty: 2 }]],
  ["address", "{city=, tags=[x, y]}", { city: "", tags: ["x", "y"] }],
  ["note", "ring twice, then wait", "ring twice, then wait"],
  ["note", ' ["null"] ', ' ["null"] '],
  ["note", "null", "null"],
  ["note", "", ""],
  ["gift", "TRUE", true],
  ["gift", " False", false],
  ["count", " 12 ", 12],
  ["price", "-1.5e2", -150],
  ["price", "", undefined],
  ["price", " ", undefined],
  ["color", "007", "007"],
  ["color", "", undefined],
  ["id", "12", 12],
  ["id", '"12"', "12"],
  ["id", "a, b", "a, b"],
  ["until", "null", null],
];

const AMBIGUOUS: [field: string, text: string][] = [
  ["skus", "A1, B2"],
  ["skus", "A1\nB2"],
  ["skus", "[A1, ]"],
  ["skus", "[A1"],
  ["skus", "[mug [large], cup]"],
  ["skus", "['A1', 'B2']"],
  ["skus", "<item>A1</item>"],
  ["skus", "[".repeat(100_000)],
  ["sizes", "[1,000]"],
  ["lines", "[{sku=mug, blue, qty=2}]"],
  ["lines", "[{sku=mug, color=blue, qty=2}]"],
  ["lines", "[{sku=a, sku=b, qty=2}]"],
  ["id", "007"],
  ["id", "1.10"],
  ["id", "12345678901234567890"],
  ["sizes", "[1,5, 2,5, 007]"],
  ["skus", "[1,200 mugs, cup]"],
  ["skus", '"[A1, B2]"'],
  ["skus", JSON.stringify('["A1","B2"]')],
  ["skus", '[\\"A1\\", \\"B2\\"]'],
  ["skus", "[“A1”, “B2”]"],
  ["skus", "[&quot;A1&quot;]"],
];

const INVALID: [field: string, text: string][] = [
  ["gift", "yes"],
  ["count", "1.5"],
  ["count", "9007199254740993"],
  ["price", "0x10"],
  ["price", "1,000"],
  ["price", "1e999"],
  ["skus", "[null]"],
];

for (const [library, input] of Object.entries(SCHEMAS)) {
  test(`createLambdaHandler() reads text by its declared type, with ${library}`, async () => {
    for (const [field, text, value] of READABLE) {
      assert.deepEqual(await send(input, { [field]: text }), value === undefined ? {} : { [field]: value }, text);
    }
  });

  test(`createLambdaHandler() asks for JSON rather than guess, with ${library}`, async () => {
    for (const [field, text] of AMBIGUOUS) {
      assert.match(
        await send(input, { [field]: text }),
        new RegExp(`: ${field} is ambiguous, so send it as JSON`),
        text,
      );
    }
  });

  test(`createLambdaHandler() reprompts for text that is not of the declared type, with ${library}`, async () => {
    for (const [field, text] of INVALID) {
      assert.match(await send(input, { [field]: text }), new RegExp(`^Invalid arguments for echo: ${field}`), text);
    }
    assert.match(await send(input, { skus: "null" }), /echo: skus: .*array/i);
  });
}

test("createLambdaHandler() reads any JSON back as it was, and plain words in the unquoted form too", async () => {
  const input = z.object({ any: z.array(z.json()), lines: z.array(z.object({ sku: z.string(), qty: z.number() })) });
  const lines = (sku: fc.Arbitrary<string>) => fc.array(fc.record({ sku, qty: fc.integer() }));
  const any = fc.array(fc.jsonValue({ maxDepth: 4 })).filter((value) => !JSON.stringify(value).includes("__proto__"));
  const words = fc.stringMatching(/^[A-Z0-9][\w .=-]*\w$/);
  await fc.assert(
    fc.asyncProperty(any, lines(fc.string({ unit: "binary" })), lines(words), async (any, anyLines, plainLines) => {
      for (
        const [args, format] of [[{ any, lines: anyLines }, "json"], [
          { any: [], lines: plainLines },
          "unquoted",
        ]] as const
      ) {
        assert.deepEqual(await send(input, args, format), JSON.parse(JSON.stringify(args)));
      }
    }),
    { seed: 4, numRuns: 200 },
  );
});

test("createLambdaHandler() reads through references, recursion, tuples, records and tagged unions", async () => {
  const Line = z.object({ qty: z.number() }).meta({ id: "Line" });
  const Tree = z.object({
    size: z.number(),
    get children() {
      return z.array(Tree).optional();
    },
  });
  const input = z.object({
    line: Line,
    tree: Tree,
    pair: z.tuple([z.string(), z.number()]),
    stock: z.record(z.string(), z.number()),
    pay: z.discriminatedUnion("by", [
      z.object({ by: z.literal("cash") }),
      z.object({ by: z.literal("card"), pin: z.int() }),
    ]),
  });
  const tree = { size: 1, children: [{ size: 2, children: [{ size: 3 }] }] };
  const rest = { line: { qty: 2 }, pair: ["1", 2], stock: { mug: 3 }, pay: { by: "card", pin: 12 } };
  assert.deepEqual(await send(input, { ...rest, tree: JSON.stringify(tree) }, "unquoted"), { ...rest, tree });
});

test("createLambdaHandler() applies defaults, transforms and intersections", async () => {
  const inputs = [
    z.object({ qty: z.number().default(1) }).and(z.object({ id: z.string().transform(Number) })),
    toStandardJsonSchema(v.intersect([
      v.object({ qty: v.optional(v.number(), 1) }),
      v.object({ id: v.pipe(v.string(), v.trim(), v.transform(Number)) }),
    ])),
    type({ qty: "number = 1" }).and({ id: "string.numeric.parse" }),
  ];
  for (const input of inputs) {
    assert.deepEqual(await send(input, { id: "7", qty: "" }), { qty: 1, id: 7 });
    assert.deepEqual(await send(input, { id: "7", qty: "2" }), { qty: 2, id: 7 });
  }
});

test("createLambdaHandler() gives null for a nullable field that the model had no way to send", async () => {
  const card = z.object({ by: z.literal("card"), tip: z.number().nullable() });
  const input = z.object({
    note: z.string().nullable(),
    pay: z.array(z.union([z.object({ by: z.literal("cash") }), card])),
  });
  const args = { pay: [{ by: "cash" }, { by: "card" }] };
  const expected = { note: null, pay: [{ by: "cash" }, { by: "card", tip: null }] };
  assert.deepEqual(await send(input, args), expected);
  assert.deepEqual(await createLambdaHandler({ tools: [echo(input)] })(...createGatewayEvent("echo", args)), expected);
});
