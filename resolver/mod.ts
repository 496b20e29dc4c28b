/**
 * Tools behind Lambda: a handler for Bedrock Agents and AgentCore Gateway, the definitions to deploy beside it, and a
 * drop-in for Powertools' `BedrockAgentFunctionResolver`.
 *
 * @module
 */
export type {
  BedrockAgentFunctionEvent,
  BedrockAgentFunctionResponse,
  BedrockAgentParameter as Parameter,
  ResponseState,
} from "../commons/lambda_events.ts";
export type { PlainSchema } from "../tool/_plain_schema.ts";
export * from "./bedrock_agent_function_resolver.ts";
export * from "./bedrock_function_response.ts";
export * from "./create_lambda_handler.ts";
export * from "./to_function_schema.ts";
export * from "./to_gateway_schema.ts";
export * from "./to_open_api_schema.ts";
