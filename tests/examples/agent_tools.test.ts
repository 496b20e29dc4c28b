import assert from "node:assert/strict";
import { test } from "node:test";
import type { ActionGroup } from "../../emulator/mod.ts";
import { tools } from "../../examples/tools.ts";
import { handler } from "../../examples/tools_lambda.ts";
import { toFunctionSchema, toOpenApiSchema } from "../../resolver/mod.ts";
import { startAgent } from "../emulator/agents/_support.ts";

const module = new URL("../../examples/tools_lambda.ts", import.meta.url);
const GROUPS: Record<string, ActionGroup> = {
  "function details": { name: "shop", functionSchema: toFunctionSchema(tools), format: "unquoted", handler },
  "an OpenAPI document": { name: "shop", apiSchema: toOpenApiSchema(tools), handler },
  "their module": { name: "shop", module },
};

for (const [way, group] of Object.entries(GROUPS)) {
  test(`the shop's tools answer InvokeAgent through ${way}`, async (t) => {
    const { server, invoke } = await startAgent(t, { actionGroups: [group], settings: { strict: true } });
    const startReturn = (reason: string) => ({
      name: "start_return",
      input: { orderId: "A-1042", skus: ["MUG-BLUE", "POT-IRON"], reason },
    });
    server.putScripts([{
      id: "return",
      turns: [
        { toolUse: { name: "find_order", input: { orderId: "A-1042" } } },
        { expectToolResult: { name: "find_order", text: "Blue mug" }, toolUse: startReturn("broken") },
        { expectToolResult: { name: "start_return", text: /reason: .*damaged/ }, toolUse: startReturn("damaged") },
        ({ toolResults: [result] }) => ({ text: `We will refund ${JSON.parse(result!.text).refundCents} cents.` }),
      ],
    }]);

    const { text, error } = await invoke({ inputText: "The mugs and the teapot of A-1042 arrived broken" });
    assert.ifError(error);
    assert.equal(text, "We will refund 7495 cents.");
  });
}
