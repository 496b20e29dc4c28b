import type { LambdaContext } from "../commons/lambda_context.ts";
import type { BedrockAgentFunctionEvent, BedrockAgentOpenApiEvent, GatewayCall } from "../commons/lambda_events.ts";
import type { SwaigReply } from "../commons/swaig_reply.ts";
import type { SwaigToolCall } from "../commons/swaig_requests.ts";

/**
 * What a tool knows of its caller. Test `surface` to narrow the rest.
 *
 * - `event` is the call as the surface sent it. On Bedrock Agents, changes to its attributes go into the reply.
 * - `signal` aborts when the result is no longer wanted. Behind Lambda it never does.
 * - `lambdaContext` is Lambda's own context, which a test may leave out.
 * - `reply()` adds actions to the reply on a phone call. A `response` stands in for the tool's result.
 */
export type ToolContext = Readonly<
  & { signal: AbortSignal }
  & (
    | { surface: "converse"; event: { toolUseId: string; name: string; input: unknown } }
    | { surface: "function"; event: BedrockAgentFunctionEvent<string>; lambdaContext: LambdaContext | undefined }
    | { surface: "openapi"; event: BedrockAgentOpenApiEvent; lambdaContext: LambdaContext | undefined }
    | { surface: "gateway"; event: GatewayCall; lambdaContext: LambdaContext | undefined }
    | { surface: "swaig"; event: SwaigToolCall; reply(reply: SwaigReply): void }
  )
>;
