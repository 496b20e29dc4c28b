import assert from "node:assert/strict";
import { test } from "node:test";
import { z } from "zod";
import {
  createFunctionEvent,
  createGatewayEvent,
  createLambdaContext,
  createOpenApiEvent,
} from "../../emulator/platforms/mod.ts";
import { createLambdaHandler } from "../../resolver/mod.ts";
import { type ToolContext, ToolError } from "../../tool/mod.ts";
import { doing, echo, recordingLogger } from "../tool/_support.ts";

const tools = [
  echo(z.looseObject({ qty: z.number() })),
  doing(() => 'say "hi"', "text"),
  doing(() => {}, "nothing"),
  doing(() => Promise.reject(new ToolError("Closed.")), "refuse"),
  doing(() => Promise.reject(new Error("secret")), "fail"),
  doing(() => "found", "a___b"),
];
const handler = createLambdaHandler({ tools, logger: recordingLogger() });

const FAILED = "The tool fail failed because of an internal error.";
const INVALID = "Invalid arguments for echo: qty is required: number";

test("createLambdaHandler() answers a function event, and reprompts only for bad arguments", async () => {
  const cases: [string, Record<string, unknown>, string, object?][] = [
    ["echo", { qty: 2 }, '{"qty":2}'],
    ["text", {}, 'say "hi"'],
    ["echo", {}, INVALID, { responseState: "REPROMPT" }],
    ["refuse", {}, "Closed."],
    ["fail", {}, FAILED],
    ["nope", {}, 'There is no tool named "nope".'],
  ];
  for (const [name, args, body, state] of cases) {
    const attributes = { sessionAttributes: { a: "1" }, promptSessionAttributes: { b: "2" } };
    assert.deepEqual(await handler(createFunctionEvent(name, args, { actionGroup: "shop", ...attributes })), {
      messageVersion: "1.0",
      response: {
        actionGroup: "shop",
        function: name,
        functionResponse: { ...state, responseBody: { TEXT: { body } } },
      },
      ...attributes,
    });
  }
});

test("createLambdaHandler() answers an OpenAPI event with a status for each outcome", async () => {
  const cases: [string, Record<string, unknown>, number, string][] = [
    ["echo", { qty: 2 }, 200, '{"qty":2}'],
    ["text", {}, 200, 'say "hi"'],
    ["echo", {}, 400, INVALID],
    ["GET /text", {}, 404, 'There is no tool named "GET /text".'],
    ["refuse", {}, 422, "Closed."],
    ["fail", {}, 500, FAILED],
  ];
  for (const [operation, args, httpStatusCode, body] of cases) {
    const event = createOpenApiEvent(operation, args, { sessionAttributes: { a: "1" } });
    const { actionGroup, apiPath, httpMethod } = event;
    assert.deepEqual(await handler(event), {
      messageVersion: "1.0",
      response: { actionGroup, apiPath, httpMethod, httpStatusCode, responseBody: { "application/json": { body } } },
      sessionAttributes: { a: "1" },
      promptSessionAttributes: {},
    });
  }
});

test("createLambdaHandler() gives Gateway the value itself, or an error that the model can read", async () => {
  const cases: [string, Record<string, unknown>, unknown][] = [
    ["echo", { qty: 2 }, { qty: 2 }],
    ["text", {}, 'say "hi"'],
    ["nothing", {}, null],
    ["a___b", {}, "found"],
    ["echo", {}, { error: INVALID }],
    ["refuse", {}, { error: "Closed." }],
    ["fail", {}, { error: FAILED }],
    ["nope", {}, { error: 'There is no tool named "nope".' }],
  ];
  for (const [name, args, reply] of cases) assert.deepEqual(await handler(...createGatewayEvent(name, args)), reply);
});

test("createLambdaHandler() knows a Gateway call by its context, whatever the arguments look like", async () => {
  const args = { ...createFunctionEvent("text"), qty: 1 };
  assert.deepEqual(await handler(...createGatewayEvent("echo", args)), args);
});

test("createLambdaHandler() carries the attributes that a tool edits or replaces", async () => {
  const handler = createLambdaHandler({
    tools: [doing((_input, context) => {
      if (context.surface !== "function" && context.surface !== "openapi") return;
      context.event.sessionAttributes.step = "2";
      context.event.promptSessionAttributes = { hint: "new" };
    })],
  });
  const options = { sessionAttributes: { user: "ann" }, promptSessionAttributes: { old: "x" } };
  const replies = [
    await handler(createFunctionEvent("work", {}, options)),
    await handler(createOpenApiEvent("work", {}, options)),
  ];
  for (const { sessionAttributes, promptSessionAttributes } of replies) {
    assert.deepEqual([sessionAttributes, promptSessionAttributes], [{ user: "ann", step: "2" }, { hint: "new" }]);
  }
});

test("createLambdaHandler() tells a tool which surface called, and with what", async () => {
  const seen: ToolContext[] = [];
  const handler = createLambdaHandler({ tools: [doing((_input, context) => void seen.push(context))] });
  const [functionEvent, apiEvent, context] = [
    createFunctionEvent("work"),
    createOpenApiEvent("work"),
    createLambdaContext(),
  ];
  const [args, gatewayContext] = createGatewayEvent("work");
  await handler(functionEvent, context);
  await handler(apiEvent, context);
  await handler(args, gatewayContext);
  assert.deepEqual(seen.map(({ signal, ...rest }) => [signal.aborted, rest]), [
    [false, { surface: "function", event: functionEvent, lambdaContext: context }],
    [false, { surface: "openapi", event: apiEvent, lambdaContext: context }],
    [false, { surface: "gateway", event: gatewayContext.clientContext?.custom, lambdaContext: gatewayContext }],
  ]);
});

test("createLambdaHandler() rejects an event that no surface sends", async () => {
  for (const event of [null, { qty: 1 }]) await assert.rejects(handler(event), /no "function" or "apiPath"/);
  await assert.rejects(handler({ ...createFunctionEvent("text"), sessionId: 1 }), {
    cause: "sessionId must be a string",
  });
  await assert.rejects(handler({ ...createOpenApiEvent("text"), requestBody: { content: { "text/json": null } } }), {
    message: "Event is not a valid BedrockAgentOpenApiEvent",
    cause: "requestBody.content.text/json.properties must be an array",
  });
});
