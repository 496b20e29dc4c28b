import type { LambdaContext } from "../commons/lambda_context.ts";
import type { BedrockAgentFunctionEvent, BedrockAgentOpenApiEvent, GatewayCall } from "../commons/lambda_events.ts";
import type { SwaigReply } from "../commons/swaig_reply.ts";
import type { SwaigToolCall } from "../commons/swaig_requests.ts";

/** What a tool knows of its caller. Test `surface` to narrow the rest. */
export type ToolContext =
  | SurfaceContext<"converse", { toolUseId: string; name: string; input: unknown }>
  | LambdaToolContext<"function", BedrockAgentFunctionEvent<string>>
  | LambdaToolContext<"openapi", BedrockAgentOpenApiEvent>
  | LambdaToolContext<"gateway", GatewayCall>
  | SwaigToolContext;

/** What every surface gives a tool. */
export interface SurfaceContext<Surface extends string, Event> {
  /** Which surface called. */
  readonly surface: Surface;
  /** The call as that surface sent it. On Bedrock Agents, changes to its attributes go into the reply. */
  readonly event: Event;
  /** Aborts when the result is no longer wanted. Behind Lambda it never does. */
  readonly signal: AbortSignal;
}

/** What a tool gets behind Lambda. */
export interface LambdaToolContext<Surface extends string, Event> extends SurfaceContext<Surface, Event> {
  /** Lambda's own context, which a test may leave out. */
  readonly lambdaContext: LambdaContext | undefined;
}

/** What a tool gets on a phone call. */
export interface SwaigToolContext extends SurfaceContext<"swaig", SwaigToolCall> {
  /** Adds actions to the reply. A `response` stands in for the tool's result. */
  reply(reply: SwaigReply): void;
}
