import assert from "node:assert/strict";
import { test } from "node:test";
import { BedrockAgentFunctionResolver } from "@aws-lambda-powertools/event-handler/bedrock-agent";
import {
  createFunctionEvent,
  createGatewayEvent,
  createLambdaContext,
  createOpenApiEvent,
} from "../../../emulator/platforms/mod.ts";

test("createFunctionEvent() builds an event that Powertools accepts, with every value as text", async () => {
  const event = createFunctionEvent("f", { s: "a", i: 2, n: 1.5, b: true, list: ["x"], gone: null, absent: undefined });
  assert.deepEqual(event.parameters, [
    { name: "s", type: "string", value: "a" },
    { name: "i", type: "integer", value: "2" },
    { name: "n", type: "number", value: "1.5" },
    { name: "b", type: "boolean", value: "true" },
    { name: "list", type: "array", value: '["x"]' },
  ]);
  const app = new BedrockAgentFunctionResolver();
  app.tool(({ i }) => i, { name: "f" });
  assert.equal((await app.resolve(event, createLambdaContext())).response.functionResponse.responseBody.TEXT.body, "2");
});

test("createFunctionEvent() writes the unquoted form, and copies the attributes that it is given", () => {
  const sessionAttributes = { a: "1" };
  const event = createFunctionEvent("f", { lines: [{ sku: "A1", tags: ["x", "y"] }] }, {
    format: "unquoted",
    sessionAttributes,
  });
  assert.equal(event.parameters?.[0]?.value, "[{sku=A1, tags=[x, y]}]");
  assert.deepEqual(event.sessionAttributes, sessionAttributes);
  assert.notEqual(event.sessionAttributes, sessionAttributes);
  assert.equal("format" in event, false);
});

test("createOpenApiEvent() divides the arguments between parameters and the body", () => {
  const [id, qty] = [{ name: "id", type: "string", value: "7" }, { name: "qty", type: "integer", value: "2" }];
  const cases: [string, unknown[]][] = [
    ["order", ["POST", "/order", [], [id, qty]]],
    ["put /orders/{id}", ["PUT", "/orders/{id}", [id], [qty]]],
    ["GET /orders", ["GET", "/orders", [id, qty], undefined]],
  ];
  for (const [operation, expected] of cases) {
    const { httpMethod, apiPath, parameters, requestBody } = createOpenApiEvent(operation, { id: "7", qty: 2 });
    assert.deepEqual([httpMethod, apiPath, parameters, requestBody?.content["application/json"]?.properties], expected);
  }
});

test("createGatewayEvent() gives the bare arguments, and the prefixed name in the context", () => {
  const [event, context] = createGatewayEvent("find", { qty: 2 }, {
    targetName: "shop",
    bedrockAgentCoreGatewayId: "g",
  });
  assert.deepEqual(event, { qty: 2 });
  const { bedrockAgentCoreToolName, bedrockAgentCoreGatewayId } = context.clientContext!.custom;
  assert.deepEqual([bedrockAgentCoreToolName, bedrockAgentCoreGatewayId], ["shop___find", "g"]);
});
