// deno-lint-ignore-file no-explicit-any
import { Buffer } from "node:buffer";
import type { TestContext } from "node:test";
import {
  BedrockAgentRuntimeClient,
  InvokeAgentCommand,
  type InvokeAgentCommandOutput,
} from "@aws-sdk/client-bedrock-agent-runtime";
import type { Connection, ModelCall, Script, ScriptToolUse, ServerOptions } from "../../../emulator/mod.ts";
import { startEmulator } from "../../_support.ts";

export type Json = any;

const IDS = { agentId: "AGENT12345", agentAliasId: "TSTALIASID", sessionId: "session-1" };

/** Gives a function that calls InvokeAgent and reads the stream. `error` is the exception that ended the stream. */
export function connect(t: TestContext, { clientConfig }: Connection) {
  const client = new BedrockAgentRuntimeClient({ ...clientConfig, maxAttempts: 1 });
  t.after(() => client.destroy());
  return async (input: Json = {}) => {
    const events: Json[] = [];
    let head: Partial<InvokeAgentCommandOutput> | undefined;
    let error: Json;
    try {
      head = await client.send(new InvokeAgentCommand({ ...IDS, inputText: "Hi", ...input }));
      for await (const event of head.completion!) events.push(event);
    } catch (thrown: Json) {
      // send() reads the first frame, and rejects if that is an exception.
      if (!head && thrown.$response?.statusCode !== 200) throw thrown;
      error = thrown;
    }
    const chunks = events.filter(({ chunk }) => chunk).map(({ chunk }) => Buffer.from(chunk.bytes).toString());
    const traces = events.filter(({ trace }) => trace).map(({ trace }) => trace.trace);
    return { ...head, events, error, chunks, traces, text: chunks.join(""), control: events.at(-1)?.returnControl };
  };
}

export async function startAgent(t: TestContext, options?: ServerOptions) {
  const server = await startEmulator(t, options);
  return { server, invoke: connect(t, server) };
}

/** A model that calls the tools, and then says what they gave, with `!` before an error. */
export function calling(...toolUse: ScriptToolUse[]): Script[] {
  const report = ({ toolResults }: ModelCall) => ({
    text: toolResults.map(({ text, isError }) => isError ? `!${text}` : text).join(" | "),
  });
  return [{ id: "tools", turns: [{ toolUse }, report] }];
}

/** A handler's reply to a function event. */
export function reply(event: Json, body: unknown, { responseState, ...attributes }: Json = {}): Json {
  const functionResponse = { responseState, responseBody: { TEXT: { body } } };
  const response = { actionGroup: event.actionGroup, function: event.function, functionResponse };
  return { messageVersion: "1.0", response, ...attributes };
}

/** A handler's reply to an OpenAPI event. */
export function apiReply({ actionGroup, apiPath, httpMethod }: Json, body: unknown, changes: Json = {}): Json {
  const responseBody = { "application/json": { body } };
  const response = { actionGroup, apiPath, httpMethod, httpStatusCode: 200, responseBody, ...changes };
  return { messageVersion: "1.0", response };
}

/** A handler that keeps its events. */
export function recorder(answer: (event: Json) => unknown = (event) => reply(event, "done")) {
  const events: Json[] = [];
  function handler(event: Json) {
    events.push(structuredClone(event));
    return answer(event);
  }
  return { events, handler };
}

export const ORDERS_API = {
  openapi: "3.0.0",
  paths: {
    "/orders/{id}": {
      parameters: [{ name: "id", in: "path", schema: { type: "string" } }],
      get: {},
      put: {
        operationId: "change",
        parameters: [{ $ref: "#/components/parameters/Notify" }],
        requestBody: { content: { "application/json": { schema: { $ref: "#/components/schemas/Change" } } } },
      },
    },
  },
  components: {
    parameters: { Notify: { name: "notify", in: "query", schema: { type: "boolean" } } },
    schemas: { Change: { type: "object", properties: { total: { type: "number" } } } },
  },
};
