import assert from "node:assert/strict";
import { test } from "node:test";
import { CLAUDE_HI, eventsIn, HI, type Json, outputConfig, tool, user, wire } from "./_support.ts";

const object = (properties: Json, more?: Json) => ({
  type: "object",
  properties,
  required: Object.keys(properties),
  ...more,
});

const INSTANCES: [schema: Json, instance: Json][] = [
  [{}, {}],
  [object({ a: { type: "boolean" } }, { required: ["b"] }), { b: {} }],
  [object({ a: { const: null }, b: { enum: ["x", "y"] }, c: { type: ["null", "boolean"] } }), {
    a: null,
    b: "x",
    c: false,
  }],
  [{ anyOf: [{ type: "null" }, { type: "string" }] }, ""],
  [{ oneOf: [{ type: "null" }] }, null],
  [{ allOf: [object({ a: { type: "integer" } }), object({ a: { minimum: 2 }, b: { type: "string" } })] }, {
    a: 2,
    b: "",
  }],
  [
    object({ a: { $ref: "#/$defs/a~1b" }, b: { $ref: "#/$defs/a~1b" } }, {
      $defs: { "a/b": { type: "string", minLength: 2 } },
    }),
    { a: "xx", b: "xx" },
  ],
  [object({ next: { anyOf: [{ $ref: "#" }, { type: "null" }] } }), { next: { next: null } }],
  [{ $ref: "#" }, {}],
  [{ type: "array", minItems: 2, prefixItems: [{ type: "boolean" }], items: { type: "number" } }, [false, 0]],
  [{ type: "string", format: "date" }, "2025-01-01"],
  [{ type: "number", minimum: -1, maximum: 1 }, 0],
  [{ type: "number", maximum: -1.5 }, -1.5],
  [{ type: "number", exclusiveMinimum: 0, exclusiveMaximum: 1 }, 0.5],
  [{ type: "integer", exclusiveMinimum: 0 }, 1],
  [{ type: "integer", minimum: 7, multipleOf: 5 }, 10],
];

test("An unscripted call that asks for a schema gets its minimal instance", async () => {
  const emulator = wire({ settings: { validation: "off" } });
  for (const [schema, instance] of INSTANCES) {
    assert.deepEqual(JSON.parse(await emulator.text({ ...HI, ...outputConfig(schema) })), instance);
  }
  const schema = object({ a: { type: "string" } });
  const forced = await emulator.call("converse", {
    ...HI,
    toolConfig: { tools: [tool("t", schema)], toolChoice: { any: {} } },
  });
  assert.deepEqual(forced.output.message.content[0].toolUse.input, { a: "" });
  const native = await emulator.call("invoke", {
    ...CLAUDE_HI,
    output_config: { format: { type: "json_schema", schema } },
  });
  assert.equal(native.content[0].text, '{"a":""}');
  assert.deepEqual(emulator.stats().byFallback, { structured: INSTANCES.length + 2 });
});

test("An unscripted call is refused when the minimal instance is huge", async () => {
  const chain = (length: number, link: (next: Json) => Json) => ({
    $ref: "#/$defs/0",
    $defs: Object.fromEntries(Array.from({ length }, (_, n) => [n, link({ $ref: `#/$defs/${n + 1}` })])),
  });
  const emulator = wire({ settings: { validation: "off" } });
  for (
    const schema of [
      { type: "array", minItems: 1e12 },
      { type: "array", minItems: 1000, items: { type: "array", minItems: 1000 } },
      { type: "array", minItems: 1000, items: { const: "x".repeat(100_000) } },
      { type: "string", minLength: 1e12 },
      chain(40, (next) => object({ a: next, b: next })),
      chain(20_000, (next) => next),
      chain(20_000, (next) => object({ a: next })),
      { allOf: Array.from({ length: 20_000 }, () => ({ anyOf: [{ type: "null" }, { type: "null" }] })) },
    ]
  ) {
    const { status, message } = await emulator.call("converse", { ...HI, ...outputConfig(schema) });
    assert.equal(status, 400);
    assert.match(message, /smallest instance of the schema is too large/);
  }
});

test("Settings.defaults keeps the clinic answers for those who ask for them", async () => {
  const emulator = wire({ settings: { defaultText: "Plain." } });
  async function answers(): Promise<string[]> {
    const harness = await emulator.post("/harnesses/invoke?harnessArn=h", {
      messages: [user('{"product_key":"glp"}')],
    });
    return [
      await emulator.text({ ...HI, system: [{ text: 'Give "category" and "confidence"' }] }),
      (await emulator.call("invoke", CLAUDE_HI)).content[0].text,
      eventsIn(new Uint8Array(await harness.arrayBuffer())).map((e) => e.contentBlockDelta?.delta.text ?? "").join(""),
    ];
  }
  assert.deepEqual(await answers(), ["Plain.", "Plain.", "Plain."]);

  emulator.settings({ defaults: "mockingbird" });
  const [classifier, note, prescreen] = (await answers()).map((text) => JSON.parse(text));
  assert.deepEqual(classifier, { category: "general", confidence: 0.9 });
  assert.deepEqual(note.sections.map(({ title }: Json) => title), ["Subjective", "Objective", "Assessment", "Plan"]);
  assert.deepEqual([prescreen.status, prescreen.protocolVersion], ["eligible_for_clinician_review", "glp-mock-1"]);
  assert.deepEqual(emulator.stats().byFallback, { chat: 2, harness: 2, classifier: 1, scribe: 1 });
});
