import assert from "node:assert/strict";
import process from "node:process";
import { test } from "node:test";
import * as powertools from "@aws-lambda-powertools/event-handler/bedrock-agent";
import type * as theirTypes from "@aws-lambda-powertools/event-handler/types";
import * as fc from "fast-check";
import { z } from "zod";
import { createFunctionEvent, createLambdaContext } from "../../emulator/platforms/mod.ts";
import * as ours from "../../resolver/mod.ts";
import { echo, recordingLogger } from "../tool/_support.ts";

type Context = Parameters<powertools.BedrockAgentFunctionResolver["resolve"]>[1];
type Library = typeof ours;
type Handler = (library: Library, ...args: Parameters<ours.ToolFunction>) => unknown;

const raise = (thrown: unknown) => () => {
  throw thrown;
};

const HANDLERS: Handler[] = [
  (_, params) => params,
  (_, params) =>
    Promise.resolve(Object.entries(params).map(([name, value]) => [name, Object.is(value, -0), `${value}`])),
  ...[undefined, null, "", "hi", 0, false, NaN, 1n, new Map(), new Error("x"), Symbol(), () => {}].map((v) => () => v),
  ...[new RangeError("no"), new (class extends Error {})("x"), null, undefined, [1, 2], {}, Object.create(null)].map(
    raise,
  ),
  ({ BedrockFunctionResponse: Reply }) => new Reply({ body: "raw" }),
  ({ BedrockFunctionResponse: Reply }) => new (class extends Reply {})({ body: "", responseState: "REPROMPT" }),
  ({ BedrockFunctionResponse: Reply }) =>
    new Reply({ body: 1 as never, sessionAttributes: null as never, knowledgeBasesConfiguration: [] }),
  ({ BedrockFunctionResponse: Reply }) => new Reply({ body: "x" }).build({ actionGroup: "g", func: "f" }),
  ({ BedrockFunctionResponse: Reply }) => ({ ...new Reply({ body: "x", responseState: "FAILURE" }) }),
  (_, _params, { event }) => void (event.sessionAttributes.edited = "yes"),
  (_, _params, { event }) => raise(new Error(event.promptSessionAttributes.edited = "then threw"))(),
  (_, _params, { event }) => void Object.assign(event, { sessionAttributes: { a: "new" }, actionGroup: "other" }),
  function (this: object) {
    return Object.keys(this);
  },
];

const NUMBER_LIKE = [
  "",
  " ",
  " 12 ",
  "0x10",
  "-0x10",
  "0b11",
  "010",
  "1e3",
  "5.",
  "-0",
  "1e999",
  "NaN",
  "1,000",
  "1.5",
];
const name = fc.constantFrom("a", "b", "constructor", "");
const parameter = fc.record({
  name: fc.constantFrom("x", "y", "2", "1", "", "constructor"),
  type: fc.constantFrom("string", "number", "integer", "boolean", "array", "Number"),
  value: fc.oneof(fc.constantFrom(...NUMBER_LIKE, "true", "True", " true", "[1, 2]"), fc.string()),
});
const FIELDS = [...Object.keys(createFunctionEvent("a")), "agent.name", "agent.id", "agent.alias", "agent.version"];
const scenario = fc.record({
  tools: fc.array(fc.tuple(name, fc.oneof(fc.nat(1), fc.nat(HANDLERS.length - 1))), { minLength: 2, maxLength: 6 }),
  called: name,
  parameters: fc.array(parameter, { maxLength: 6 }),
  extra: fc.constantFrom({}, { knowledgeBasesConfiguration: [] }, { knowledgeBasesConfiguration: { a: 1 }, more: 1 }),
  damage: fc.oneof(
    { weight: 3, arbitrary: fc.constant(undefined) },
    fc.tuple(fc.constantFrom(...FIELDS), fc.constantFrom<unknown>("delete", undefined, null, 1, "", [], {}, [{}], [1])),
  ),
});

async function play(library: Library, given: typeof scenario extends fc.Arbitrary<infer T> ? T : never) {
  const logger = recordingLogger();
  const app = new library.BedrockAgentFunctionResolver({ logger });
  for (const [name, index] of given.tools) {
    app.tool(function (this: unknown, ...args) {
      return HANDLERS[index]!.call(this, library, ...args);
    }, { name });
  }
  const event = structuredClone({ ...createFunctionEvent(given.called), parameters: given.parameters, ...given.extra });
  if (given.damage) {
    const [path, value] = structuredClone(given.damage);
    const owner: Record<string, unknown> = path.includes(".") ? event.agent : event;
    if (value === "delete") delete owner[path.split(".").at(-1)!];
    else owner[path.split(".").at(-1)!] = value;
  }
  const reply = await app.resolve(event, createLambdaContext()).catch(String);
  return { reply, keyOrder: JSON.stringify(reply), lines: logger.lines };
}

test("BedrockAgentFunctionResolver replies, rejects and logs as Powertools does", async () => {
  await fc.assert(
    fc.asyncProperty(scenario, async (given) => {
      assert.deepEqual(await play(ours, given), await play(powertools as unknown as Library, given));
    }),
    { seed: 4, numRuns: 3000 },
  );
});

test("BedrockAgentFunctionResolver fits code that was typed for Powertools", async () => {
  const event: theirTypes.BedrockAgentFunctionEvent = {
    ...createFunctionEvent("id"),
    sessionAttributes: { visits: 3 },
    knowledgeBasesConfiguration: {},
  };
  const context: Context = createLambdaContext();
  const options: ours.ResolverOptions = {} as theirTypes.ResolverOptions;
  const parameters: ours.Parameter[] = event.parameters!;
  const app = new ours.BedrockAgentFunctionResolver(options);
  const seen: unknown[] = [];
  app.tool<{ id: string }>((_params, given) => void seen.push(given.event, given.context satisfies Context), {
    name: "id",
  });

  const reply: ours.BedrockAgentFunctionResponse = await app.resolve(event, context);
  const state: ours.ResponseState | undefined = reply.response.functionResponse.responseState;
  assert.deepEqual([state, parameters], [undefined, []]);
  assert.equal(reply.sessionAttributes, event.sessionAttributes);
  assert.equal(seen[0], event);
  assert.equal(seen[1], context);
});

test("BedrockAgentFunctionResolver ignores a parameter named __proto__", async () => {
  const app = new ours.BedrockAgentFunctionResolver();
  app.tool((params) => [Reflect.ownKeys(params), Object.getPrototypeOf(params) === Object.prototype], { name: "a" });
  const event = createFunctionEvent("a", {}, { parameters: [{ name: "__proto__", type: "string", value: "x" }] });
  assert.equal((await app.resolve(event)).response.functionResponse.responseBody.TEXT.body, "[[],true]");
});

test("BedrockAgentFunctionResolver names an invalid event's field in cause", async () => {
  const event = createFunctionEvent("a");
  const cases: [unknown, string][] = [
    [JSON.stringify(event), "the event must be an object"],
    [{ ...event, agent: { ...event.agent, alias: 1 } }, "agent.alias must be a string"],
    [{ ...event, sessionAttributes: [] }, "sessionAttributes must be an object"],
    [{ ...event, parameters: [{ name: "a", type: "number", value: 1 }] }, "parameters[0].value must be a string"],
  ];
  for (const [bad, cause] of cases) {
    const message = "Event is not a valid BedrockAgentFunctionEvent";
    await assert.rejects(new ours.BedrockAgentFunctionResolver().resolve(bad), { name: "Error", message, cause });
  }
});

test("BedrockAgentFunctionResolver does not swallow a logger's failure", async () => {
  const app = new ours.BedrockAgentFunctionResolver({
    logger: { ...recordingLogger(), error: raise(new Error("Full")) },
  });
  app.tool(raise(new Error("First")), { name: "a" });
  await assert.rejects(app.resolve(createFunctionEvent("a")), /Full/);
  await assert.rejects(app.resolve(createFunctionEvent("unknown")), /Full/);
});

test("BedrockAgentFunctionResolver logs debug lines only when the level is exactly DEBUG", (t) => {
  const debug = t.mock.method(console, "debug", () => {});
  t.after(() => {
    t.mock.restoreAll();
    delete process.env.AWS_LAMBDA_LOG_LEVEL;
  });
  for (const level of ["debug", "TRACE", " DEBUG "]) {
    process.env.AWS_LAMBDA_LOG_LEVEL = level;
    new ours.BedrockAgentFunctionResolver().tool(() => 1, { name: level });
  }
  assert.deepEqual(debug.mock.calls.map((call) => call.arguments), [['Tool " DEBUG " has been registered.']]);
});

test("BedrockAgentFunctionResolver takes a defined tool beside plain handlers", async () => {
  const app = new ours.BedrockAgentFunctionResolver();
  app.tool(echo(z.object({ ids: z.array(z.string()) })));
  const answer = async (args: Record<string, unknown>) =>
    (await app.resolve(createFunctionEvent("echo", args))).response.functionResponse;
  assert.deepEqual(await answer({ ids: "[A1, B2]" }), { responseBody: { TEXT: { body: '{"ids":["A1","B2"]}' } } });
  assert.equal((await answer({})).responseState, "REPROMPT");
  assert.throws(() => app.tool({ name: "decorated" } as never), TypeError);
});
