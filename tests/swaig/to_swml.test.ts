import assert from "node:assert/strict";
import { test } from "node:test";
import { z } from "zod";
import { type SwmlOptions, toSwml } from "../../swaig/mod.ts";
import { doing, echo } from "../tool/_support.ts";

const BASE = { prompt: "Help.", tools: [doing(() => 1)], webhookUrl: "https://example.com/swaig" };

function agentOf(options: Partial<SwmlOptions>) {
  return JSON.parse(JSON.stringify(toSwml({ ...BASE, ...options }))).sections.main[0].amazon_bedrock;
}

test("toSwml() writes the amazon_bedrock verb with the tools inline", () => {
  assert.deepEqual(toSwml(BASE), {
    version: "1.0.0",
    sections: {
      main: [{
        amazon_bedrock: {
          prompt: { text: "Help." },
          post_prompt_url: BASE.webhookUrl,
          SWAIG: {
            defaults: { web_hook_url: BASE.webhookUrl },
            functions: [{ function: "work", description: "Works.", parameters: { type: "object", properties: {} } }],
          },
        },
      }],
    },
  });
});

test("toSwml() puts each option where SignalWire reads it", () => {
  const { SWAIG, ...agent } = agentOf({
    prompt: [{ title: "Role", body: "Help." }],
    auth: { username: "agent", password: "p@ss:1%" },
    voice: "amy",
    temperature: 0,
    topP: 0.9,
    postPrompt: "Sum up.",
    globalData: { shop: 1 },
    metaDataToken: "shared",
    params: { hard_stop_time: "2m" },
  });
  const url = "https://agent:p%40ss%3A1%25@example.com/swaig";
  assert.deepEqual(agent, {
    prompt: { pom: [{ title: "Role", body: "Help." }], voice_id: "amy", temperature: 0, top_p: 0.9 },
    post_prompt: { text: "Sum up." },
    post_prompt_url: url,
    global_data: { shop: 1 },
    params: { hard_stop_time: "2m" },
  });
  assert.deepEqual([SWAIG.defaults.web_hook_url, SWAIG.functions[0].meta_data_token], [url, "shared"]);
});

test("toSwml() keeps the keywords that SWAIG has, and puts the others in words", () => {
  const input = z.strictObject({
    size: z.enum(["s", "m"]).default("s"),
    skus: z.array(z.string().regex(/^A/)).max(3),
    note: z.string().min(2).nullable(),
    id: z.union([z.string(), z.number()]).describe("Either"),
  });
  assert.deepEqual(agentOf({ tools: [echo(input)] }).SWAIG.functions[0].parameters, {
    type: "object",
    properties: {
      size: { type: "string", enum: ["s", "m"], default: "s" },
      skus: { type: "array", description: "At most 3 items.", items: { type: "string", pattern: "^A" } },
      note: { type: "string", description: "At least 2 characters.", nullable: true },
      id: { anyOf: [{ type: "string" }, { type: "number" }], description: "Either" },
    },
    required: ["skus", "note", "id"],
  });
});

test("toSwml() refuses a reserved or doubtful name, and an option out of range", () => {
  const cases: [Partial<SwmlOptions>, RegExp][] = [
    [{ tools: [doing(() => 1, "hangup_hook")] }, /tool "hangup_hook": SignalWire reserves/],
    [{ tools: [doing(() => 1, "find-order")] }, /tool "find-order": the name/],
    [{ tools: [echo(z.object({ a: z.any() }))] }, /tool "echo": "a" must have one type/],
    [{ prompt: "" }, /prompt must not be empty/],
    [{ webhookUrl: "/swaig" }, /webhookUrl must be/],
    [{ temperature: 2 }, /temperature must be from 0 to 1.5, not "2"/],
    [{ auth: { username: "a", password: "" } }, /auth.password/],
  ];
  for (const [options, message] of cases) assert.throws(() => agentOf(options), message);
});
