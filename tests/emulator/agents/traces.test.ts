import assert from "node:assert/strict";
import { test } from "node:test";
import { apiReply, calling, ORDERS_API, reply, startAgent } from "./_support.ts";

test("InvokeAgent traces each step in Bedrock's order, with times from the emulator's clock", async (t) => {
  const turns = [
    { reasoning: "Look it up.", toolUse: { name: "find", input: { id: "7" } }, usage: { inputTokens: 9 } },
    { text: "On its way." },
  ];
  const { server, invoke } = await startAgent(t, { scripts: [{ id: "a", turns }] });
  server.clock.freeze();
  const start = server.clock.now();
  server.putActionGroups([{
    name: "shop",
    handler(event) {
      server.clock.advance(250);
      return reply(event, "Shipped");
    },
  }]);
  const { events, traces, $metadata } = await invoke({ enableTrace: true, agentAliasId: "LIVE" });

  const requestId = $metadata?.requestId;
  const steps = traces.map(({ orchestrationTrace }) => Object.entries<typeof traces[0]>(orchestrationTrace)[0]!);
  const model = ["modelInvocationInput", "modelInvocationOutput", "rationale"];
  assert.deepEqual(steps.map(([kind, { traceId }]) => `${kind} ${traceId}`), [
    ...[...model, "invocationInput", "observation"].map((kind) => `${kind} ${requestId}-0`),
    ...[...model, "observation"].map((kind) => `${kind} ${requestId}-1`),
  ]);
  const [, output, rationale, invocation, observation, prompt, , , finish] = steps.map(([, fields]) => fields);
  assert.equal(output.metadata.usage.inputTokens, 9);
  assert.equal(JSON.parse(output.rawResponse.content).content[0].name, "find");
  assert.equal(rationale.text, "Look it up.");
  assert.deepEqual(invocation.actionGroupInvocationInput, {
    actionGroupName: "shop",
    executionType: "LAMBDA",
    function: "find",
    parameters: [{ name: "id", type: "string", value: "7" }],
  });
  const { text, metadata } = observation.actionGroupInvocationOutput;
  assert.deepEqual([observation.type, text, metadata.totalTimeMs], ["ACTION_GROUP", "Shipped", 250]);
  assert.equal(JSON.parse(prompt.text).messages[2].content[0].content, "Shipped");
  assert.deepEqual([finish.type, finish.finalResponse.text], ["FINISH", "On its way."]);
  assert.deepEqual(events[0].trace, {
    agentId: "AGENT12345",
    agentAliasId: "LIVE",
    agentVersion: "1",
    callerChain: [{ agentAliasArn: "arn:aws:bedrock:us-east-1:123456789012:agent-alias/AGENT12345/LIVE" }],
    eventTime: new Date(start),
    sessionId: "session-1",
    trace: traces[0],
  });
  assert.ok(events.at(-1).chunk);
  assert.deepEqual((await invoke()).traces, []);
});

test("InvokeAgent traces an OpenAPI call by its path and verb", async (t) => {
  const { invoke } = await startAgent(t, {
    scripts: calling({ name: "change", input: { total: 3 } }),
    actionGroups: [{ name: "shop", apiSchema: ORDERS_API, handler: (event) => apiReply(event, "{}") }],
  });
  const { traces } = await invoke({ enableTrace: true });
  assert.deepEqual(traces[3].orchestrationTrace.invocationInput.actionGroupInvocationInput, {
    actionGroupName: "shop",
    executionType: "LAMBDA",
    apiPath: "/orders/{id}",
    verb: "put",
    requestBody: { content: { "application/json": [{ name: "total", type: "number", value: "3" }] } },
  });
});

test("InvokeAgent traces a guardrail's intervention, and nothing else", async (t) => {
  const { invoke } = await startAgent(t, { scripts: [{ id: "a", turns: [{ guardrail: { text: "No." } }] }] });
  const { text, traces } = await invoke({ enableTrace: true });
  assert.deepEqual([text, traces.map(({ guardrailTrace }) => guardrailTrace?.action)], ["No.", ["INTERVENED"]]);
});
