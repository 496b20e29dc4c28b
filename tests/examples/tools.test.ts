import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import process from "node:process";
import { test } from "node:test";
import type { CreateAgentActionGroupCommandInput } from "@aws-sdk/client-bedrock-agent";
import type { TargetConfiguration } from "@aws-sdk/client-bedrock-agentcore-control";
import type { ConverseCommandOutput, Message, ToolConfiguration } from "@aws-sdk/client-bedrock-runtime";
import {
  createFunctionEvent,
  createGatewayEvent,
  createOpenApiEvent,
  simulateCall,
} from "../../emulator/platforms/mod.ts";
import { tools } from "../../examples/tools.ts";
import { handler } from "../../examples/tools_lambda.ts";
import { toFunctionSchema, toGatewaySchema, toOpenApiSchema } from "../../resolver/mod.ts";
import { toSwml } from "../../swaig/mod.ts";
import { runToolUses, toToolConfig } from "../../tool/mod.ts";

process.env.SWAIG_PASSWORD = "secret";
const { default: voice } = await import("../../examples/tools_voice.ts");

type Args = Record<string, string | string[]>;

/** For each surface, the text that the model reads after it calls `start_return`. */
const SURFACES: Record<string, (args: Args) => Promise<string | undefined>> = {
  async "function details"(args) {
    const reply = await handler(createFunctionEvent("start_return", args, { format: "unquoted" }));
    return reply.response.functionResponse.responseBody.TEXT.body;
  },
  async OpenAPI(args) {
    return (await handler(createOpenApiEvent("start_return", args))).response.responseBody["application/json"]?.body;
  },
  async Gateway(args) {
    return JSON.stringify(await handler(...createGatewayEvent("start_return", args)));
  },
  async Converse(input) {
    const output: ConverseCommandOutput["output"] = {
      message: { role: "assistant", content: [{ toolUse: { toolUseId: "1", name: "start_return", input } }] },
    };
    const results: Message = await runToolUses(tools, output.message);
    const block = results.content?.[0]?.toolResult?.content?.[0];
    return block?.text ?? JSON.stringify(block?.json);
  },
  async SWAIG(args) {
    const auth = { username: "shop", password: "secret" };
    const swml = toSwml({ prompt: "Help with returns.", tools, webhookUrl: "https://example.com/swaig", auth });
    return (await simulateCall({ swml, webhook: voice.fetch }).callTool("start_return", args)).response;
  },
};

for (const [surface, call] of Object.entries(SURFACES)) {
  test(`start_return gives a refund, a refusal or a correction on ${surface}`, async () => {
    const args = { orderId: "A-1042", skus: ["MUG-BLUE", "POT-IRON"], reason: "damaged" };
    assert.deepEqual(JSON.parse(await call(args) ?? ""), { returnId: "R-A-1042", skus: args.skus, refundCents: 7495 });
    assert.match(await call({ ...args, reason: "changed_mind" }) ?? "", /"refundCents":7000/);
    assert.match(await call({ ...args, skus: ["TEA-SENCHA"] }) ?? "", /\(TEA-SENCHA\) cannot be returned/);
    assert.match(await call({ ...args, orderId: "A-1043" }) ?? "", /before it arrives/);
    assert.match(await call({ ...args, reason: "bored" }) ?? "", /reason: .*damaged.*wrong_item.*changed_mind/);
  });
}

test("find_order gives the order, or says that there is none", async () => {
  const find = async (orderId: string) =>
    JSON.stringify(await handler(...createGatewayEvent("find_order", { orderId })));
  assert.match(await find("A-1042"), /"sku":"MUG-BLUE"[^}]*"returnable":true/);
  assert.match(await find("A-1"), /There is no order A-1\./);
});

test("tools have definitions that fit the AWS SDK's own input types", () => {
  const group = { agentId: "A", agentVersion: "DRAFT", actionGroupName: "shop" };
  const byFunction: CreateAgentActionGroupCommandInput = { ...group, functionSchema: toFunctionSchema(tools) };
  const byApi: CreateAgentActionGroupCommandInput = {
    ...group,
    apiSchema: { payload: JSON.stringify(toOpenApiSchema(tools)) },
  };
  const toolSchema = toGatewaySchema(tools, { targetName: "shop" });
  const target: TargetConfiguration = { mcp: { lambda: { lambdaArn: "arn", toolSchema } } };
  const toolConfig: ToolConfiguration = toToolConfig(tools);

  const names = ["find_order", "start_return"];
  assert.deepEqual(byFunction.functionSchema?.functions?.map(({ name }) => name), names);
  assert.deepEqual(Object.keys(JSON.parse(byApi.apiSchema!.payload!).paths), names.map((name) => `/${name}`));
  assert.deepEqual(target.mcp?.lambda?.toolSchema?.inlinePayload?.map(({ name }) => name), names);
  assert.deepEqual(toolConfig.tools?.map(({ toolSpec }) => toolSpec?.name), names);
});

test("tools are served by modules that load no package, and so no AWS client", () => {
  function externalImports(folder: string): string[] {
    const urls = new Set([new URL(`../../${folder}/mod.ts`, import.meta.url).href]);
    for (const url of urls) {
      if (!url.startsWith("file:")) continue;
      const source = readFileSync(new URL(url), "utf8");
      for (const [, name = ""] of source.matchAll(/(?:^(?:import|export) (?!type )[^;]*? from |import\()"(.+?)"/gm)) {
        urls.add(name.startsWith(".") ? new URL(name, url).href : name);
      }
    }
    return [...urls].filter((url) => !url.startsWith("file:")).sort();
  }
  assert.deepEqual(["tool", "resolver", "swaig"].map(externalImports), [[], [], ["node:buffer", "node:crypto"]]);
});
