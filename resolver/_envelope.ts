import { isRecord } from "../commons/_is_record.ts";
import type {
  BedrockAgentFunctionEvent,
  BedrockAgentFunctionResponse,
  BedrockAgentOpenApiEvent,
  BedrockAgentResponse,
  ResponseState,
} from "../commons/lambda_events.ts";

type Fields = Record<string, unknown>;

/** What a reply carries on to the rest of the session. */
export type Carried = {
  [Key in "sessionAttributes" | "promptSessionAttributes" | "knowledgeBasesConfiguration"]?:
    | BedrockAgentFunctionResponse[Key]
    | null
    | undefined;
};

/** Throws Powertools' error, with the field in `cause`, unless `event` is a function-details event. */
export function assertFunctionEvent(event: unknown): asserts event is BedrockAgentFunctionEvent {
  const cause = faultInEvent(event) ?? notString((event as Fields).function, "function");
  if (cause) throw new Error("Event is not a valid BedrockAgentFunctionEvent", { cause });
}

/** Throws, with the field in `cause`, unless `event` is an OpenAPI event. */
export function assertOpenApiEvent(event: Fields): asserts event is Fields & BedrockAgentOpenApiEvent {
  const cause = faultInEvent(event) ?? notString(event.apiPath, "apiPath") ??
    notString(event.httpMethod, "httpMethod") ?? faultInBody(event.requestBody);
  if (cause) throw new Error("Event is not a valid BedrockAgentOpenApiEvent", { cause });
}

/** The reply to a function-details event. */
export function functionReply(
  actionGroup: string,
  name: string,
  body: string,
  responseState: ResponseState | undefined,
  carried: Carried,
): BedrockAgentFunctionResponse {
  const responseBody = { TEXT: { body } };
  const functionResponse = responseState ? { responseState, responseBody } : { responseBody };
  return carry({ messageVersion: "1.0", response: { actionGroup, function: name, functionResponse } }, carried);
}

/** Adds the attributes to a reply, by reference. */
export function carry<Reply extends BedrockAgentResponse<unknown>>(reply: Reply, from: Carried): Reply {
  if (from.sessionAttributes) reply.sessionAttributes = from.sessionAttributes;
  if (from.promptSessionAttributes) reply.promptSessionAttributes = from.promptSessionAttributes;
  if (from.knowledgeBasesConfiguration) reply.knowledgeBasesConfiguration = from.knowledgeBasesConfiguration;
  return reply;
}

function faultInEvent(event: unknown): string | undefined {
  if (!isRecord(event)) return "the event must be an object";
  const { agent } = event;
  if (!isRecord(agent)) return "agent must be an object";
  return notString(event.messageVersion, "messageVersion") ??
    notString(event.actionGroup, "actionGroup") ??
    notString(event.inputText, "inputText") ??
    notString(event.sessionId, "sessionId") ??
    notString(agent.name, "agent.name") ??
    notString(agent.id, "agent.id") ??
    notString(agent.alias, "agent.alias") ??
    notString(agent.version, "agent.version") ??
    notObject(event.sessionAttributes, "sessionAttributes") ??
    notObject(event.promptSessionAttributes, "promptSessionAttributes") ??
    ("parameters" in event ? faultInParameters(event.parameters, "parameters") : undefined);
}

function faultInParameters(parameters: unknown, field: string): string | undefined {
  if (!Array.isArray(parameters)) return `${field} must be an array`;
  for (let index = 0; index < parameters.length; index++) {
    const item: unknown = parameters[index];
    const fault = isRecord(item)
      ? notString(item.name, ".name") ?? notString(item.type, ".type") ?? notString(item.value, ".value")
      : " must be an object";
    if (fault) return `${field}[${index}]${fault}`;
  }
}

function faultInBody(body: unknown): string | undefined {
  if (body === undefined) return undefined;
  if (!isRecord(body) || !isRecord(body.content)) return "requestBody.content must be an object";
  return Object.entries(body.content)
    .map(([type, media]) => faultInParameters((media as Fields)?.properties, `requestBody.content.${type}.properties`))
    .find(Boolean);
}

function notString(value: unknown, field: string): string | undefined {
  return typeof value === "string" ? undefined : `${field} must be a string`;
}

function notObject(value: unknown, field: string): string | undefined {
  return isRecord(value) ? undefined : `${field} must be an object`;
}
