import assert from "node:assert/strict";
import { test } from "node:test";
import {
  BedrockAgentFunctionResolver,
  BedrockFunctionResponse,
} from "@aws-lambda-powertools/event-handler/bedrock-agent";
import { apiReply, calling, ORDERS_API, recorder, reply, startAgent } from "./_support.ts";

const SHARED = {
  messageVersion: "1.0",
  agent: { name: "agent", id: "AGENT12345", alias: "TSTALIASID", version: "DRAFT" },
  actionGroup: "shop",
  inputText: "Hi",
  sessionId: "session-1",
  sessionAttributes: {},
  promptSessionAttributes: {},
};
const declares = (...names: string[]) => ({ functions: names.map((name) => ({ name })) });

test("InvokeAgent sends a function event whose values are all strings", async (t) => {
  const { events, handler } = recorder();
  const input = { id: "007", count: 2, price: 1.5, gift: false, items: [{ sku: "A1" }], note: null };
  const { invoke } = await startAgent(t, {
    scripts: calling({ name: "order", input }),
    actionGroups: [{ name: "shop", handler }],
  });

  assert.equal((await invoke()).text, "done");
  assert.deepEqual(events, [{
    ...SHARED,
    function: "order",
    parameters: [
      { name: "id", type: "string", value: "007" },
      { name: "count", type: "integer", value: "2" },
      { name: "price", type: "number", value: "1.5" },
      { name: "gift", type: "boolean", value: "false" },
      { name: "items", type: "array", value: '[{"sku":"A1"}]' },
    ],
  }]);
});

test("InvokeAgent takes types from the functionSchema, and writes arrays in the group's format", async (t) => {
  const { events, handler } = recorder();
  const functionSchema = { functions: [{ name: "order", parameters: { price: { type: "number" } } }] };
  const { invoke } = await startAgent(t, {
    scripts: calling({ name: "order", input: { price: 2, items: [{ sku: "A1" }, "B2"] } }),
    actionGroups: [{ name: "shop", functionSchema, format: "unquoted", handler }],
  });
  await invoke();
  assert.deepEqual(events[0].parameters, [
    { name: "price", type: "number", value: "2" },
    { name: "items", type: "array", value: "[{sku=A1}, B2]" },
  ]);
});

const API_SCHEMAS = {
  "a document": ORDERS_API,
  "a payload as Windows saves it": { payload: `\ufeff${JSON.stringify(ORDERS_API)}\r\n` },
  "a document whose $ref is escaped and leads into a list": {
    ...ORDERS_API,
    paths: {
      "/orders/{id}": {
        ...ORDERS_API.paths["/orders/{id}"],
        get: { parameters: [{ $ref: "#/paths/~1orders~1%7Bid%7D/parameters/0" }] },
      },
    },
  },
};
for (const [form, apiSchema] of Object.entries(API_SCHEMAS)) {
  test(`InvokeAgent sends OpenAPI events for ${form}, and takes a status from 400 as an error`, async (t) => {
    const { events, handler } = recorder((event) =>
      apiReply(event, event.httpMethod, { httpStatusCode: event.httpMethod === "GET" ? 404 : 200 })
    );
    const { invoke } = await startAgent(t, {
      scripts: calling(
        { name: "change", input: { id: 7, notify: true, total: 3 } },
        { name: "GET /orders/{id}", input: { id: 7 } },
      ),
      actionGroups: [{ name: "shop", apiSchema, handler }],
    });

    assert.equal((await invoke()).text, "PUT | !GET");
    const id = { name: "id", type: "string", value: "7" };
    assert.deepEqual(events, [{
      ...SHARED,
      apiPath: "/orders/{id}",
      httpMethod: "PUT",
      parameters: [id, { name: "notify", type: "boolean", value: "true" }],
      requestBody: { content: { "application/json": { properties: [{ name: "total", type: "number", value: "3" }] } } },
    }, { ...SHARED, apiPath: "/orders/{id}", httpMethod: "GET", parameters: [id] }]);
  });
}

test("InvokeAgent carries session attributes through the session, and prompt attributes through a turn", async (t) => {
  const { events, handler } = recorder((event) => {
    // An edit counts only when the reply carries it.
    event.sessionAttributes.cart = "1";
    const attributes = { sessionAttributes: event.sessionAttributes, promptSessionAttributes: { zone: "CET" } };
    return reply(event, "", event.function === "set" ? attributes : {});
  });
  const { server, invoke } = await startAgent(t, {
    scripts: [{
      id: "set",
      turns: [{ toolUse: ["get", "set", "get"].map((name) => ({ name })) }, ({ systemText: text }) => ({ text })],
    }],
    actionGroups: [{ name: "shop", handler }],
  });
  const sessionState = { sessionAttributes: { user: "ann" }, promptSessionAttributes: { zone: "UTC" } };
  assert.equal((await invoke({ sessionState })).text, "zone: CET");
  server.putScripts(calling({ name: "get" }));
  await invoke();
  await invoke({ sessionState: { sessionAttributes: { user: "bo" } } });

  assert.deepEqual(events.map((event) => [event.sessionAttributes, event.promptSessionAttributes]), [
    [{ user: "ann" }, { zone: "UTC" }],
    [{ user: "ann" }, { zone: "UTC" }],
    [{ user: "ann", cart: "1" }, { zone: "CET" }],
    [{ user: "ann", cart: "1" }, {}],
    [{ user: "bo" }, {}],
  ]);
});

test("InvokeAgent finds a tool's group, and asks for GROUP__TOOL when several have it", async (t) => {
  const handler = (event: { actionGroup: string }) => reply(event, event.actionGroup);
  const { server, invoke } = await startAgent(t, {
    scripts: calling({ name: "pay" }, { name: "shop__find" }, { name: "bank__find" }),
    actionGroups: [
      { name: "shop", functionSchema: declares("find"), handler },
      { name: "bank", functionSchema: declares("find", "pay"), handler },
    ],
  });
  assert.equal((await invoke()).text, "bank | shop | bank");

  const mistakes = [
    [{ name: "find" }, /fits several action groups, so name one, as in "shop__find"/],
    [{ name: "fly" }, /"fly": no entry of actionGroups has it \(tools: shop__find, bank__find, pay\)/],
    [{ name: "pay", input: [1] }, /its input must be an object/],
  ] as const;
  for (const [toolUse, message] of mistakes) {
    server.putScripts(calling(toolUse));
    const { error } = await invoke();
    assert.equal(error.name, "ValidationException");
    assert.match(error.message, message);
  }
});

test("InvokeAgent drives a Powertools resolver", async (t) => {
  const app = new BedrockAgentFunctionResolver();
  app.tool<{ a: number; b: number }>(({ a, b }) => a + b, { name: "add" });
  app.tool((_, { event, context } = {} as never) => [event.sessionAttributes.user, context.functionName].join(), {
    name: "who",
  });
  app.tool(() => new BedrockFunctionResponse({ body: "Which?", responseState: "REPROMPT" }), { name: "pick" });
  const { invoke } = await startAgent(t, {
    scripts: calling({ name: "add", input: { a: 2, b: 0.5 } }, { name: "who" }, { name: "pick" }),
    actionGroups: [{ name: "shop", handler: (event, context) => app.resolve(event, context) }],
  });
  const { text } = await invoke({ sessionState: { sessionAttributes: { user: "ann" } } });
  assert.equal(text, '2.5 | "ann,shop" | !Which?');
});
