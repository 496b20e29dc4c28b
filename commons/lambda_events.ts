import type { JsonValue } from "./json_value.ts";

/** One argument from Bedrock Agents. */
export interface BedrockAgentParameter {
  /** The parameter's name. */
  name: string;
  /** The type that the action group declares. */
  type: "string" | "number" | "integer" | "boolean" | "array";
  /** The value as text, whatever the type. */
  value: string;
}

/** What both kinds of Bedrock Agents event hold. Attributes are strings on the wire; Powertools types them as JSON. */
export interface BedrockAgentEvent<Attribute = string> {
  /** `"1.0"`. */
  messageVersion: string;
  /** The calling agent. */
  agent: { name: string; id: string; alias: string; version: string };
  /** The action group that holds the tool. */
  actionGroup: string;
  /** What the user said in this turn. */
  inputText: string;
  /** The agent session. */
  sessionId: string;
  /** A function's arguments, or an operation's path, query and header parameters. */
  parameters?: BedrockAgentParameter[];
  /** Attributes that last for the session, and that the model does not see. */
  sessionAttributes: Record<string, Attribute>;
  /** Attributes that last for the turn, and that go into the prompt. */
  promptSessionAttributes: Record<string, Attribute>;
}

/** The Lambda event of an action group that is defined by function details. */
export interface BedrockAgentFunctionEvent<Attribute = JsonValue | undefined> extends BedrockAgentEvent<Attribute> {
  /** The tool's name. */
  function: string;
  /** Not documented as part of an event, but echoed when present. */
  knowledgeBasesConfiguration?: KnowledgeBasesConfiguration;
}

/** The Lambda event of an action group that is defined by an OpenAPI document. */
export interface BedrockAgentOpenApiEvent extends BedrockAgentEvent {
  /** The operation's path, as the document writes it. */
  apiPath: string;
  /** The operation's method. */
  httpMethod: string;
  /** The body's fields, by media type. */
  requestBody?: { content: Record<string, { properties: BedrockAgentParameter[] }> };
}

/** Retrieval settings in a reply. AWS documents an array; Powertools types an object. */
export type KnowledgeBasesConfiguration =
  | { knowledgeBaseId: string; retrievalConfiguration: JsonValue }[]
  | Record<string, JsonValue | undefined>;

/** `REPROMPT` has the model try again; `FAILURE` fails the `InvokeAgent` call. */
export type ResponseState = "FAILURE" | "REPROMPT";

/** What both kinds of reply to Bedrock Agents hold. */
export interface BedrockAgentResponse<Attribute = string> {
  /** `"1.0"`. */
  messageVersion: string;
  /** The session's attributes from now on. */
  sessionAttributes?: Record<string, Attribute>;
  /** The turn's attributes from now on. */
  promptSessionAttributes?: Record<string, Attribute>;
  /** How the agent is to query its knowledge bases. */
  knowledgeBasesConfiguration?: KnowledgeBasesConfiguration;
}

/** The reply to a {@linkcode BedrockAgentFunctionEvent}. */
export interface BedrockAgentFunctionResponse<Attribute = JsonValue | undefined>
  extends BedrockAgentResponse<Attribute> {
  /** The result, with the event's action group and function. */
  response: {
    actionGroup: string;
    function: string;
    functionResponse: { responseState?: ResponseState; responseBody: { TEXT: { body: string } } };
  };
}

/** The reply to a {@linkcode BedrockAgentOpenApiEvent}. */
export interface BedrockAgentOpenApiResponse extends BedrockAgentResponse {
  /** The result by media type, with the event's action group, path and method. */
  response: {
    actionGroup: string;
    apiPath: string;
    httpMethod: string;
    httpStatusCode: number;
    responseBody: Record<string, { body: string }>;
  };
}

/** What AgentCore Gateway says of a call, in `context.clientContext.custom`. The Lambda event is just the arguments. */
export interface GatewayCall {
  /** `"1.0"`. */
  bedrockAgentCoreMessageVersion: string;
  /** The id of the request to the Gateway. */
  bedrockAgentCoreAwsRequestId: string;
  /** The id of the MCP message. */
  bedrockAgentCoreMcpMessageId: string;
  /** The Gateway's id. */
  bedrockAgentCoreGatewayId: string;
  /** The target's id. */
  bedrockAgentCoreTargetId: string;
  /** The target's name, three underscores, and the tool's name. */
  bedrockAgentCoreToolName: string;
  /** The headers that the target propagates; JSON text if the target asks for that encoding. */
  bedrockAgentCorePropagatedHeaders?: Record<string, string> | string;
  /** The query parameters that the target propagates, in the same encoding. */
  bedrockAgentCorePropagatedQueryParameters?: Record<string, string> | string;
}
