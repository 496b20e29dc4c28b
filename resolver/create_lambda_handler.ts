import { isRecord } from "../commons/_is_record.ts";
import type { LambdaContext } from "../commons/lambda_context.ts";
import type {
  BedrockAgentFunctionEvent,
  BedrockAgentFunctionResponse,
  BedrockAgentOpenApiEvent,
  BedrockAgentOpenApiResponse,
} from "../commons/lambda_events.ts";
import type { Logger } from "../commons/logger.ts";
import { prepareTools } from "../tool/_prepare_tool.ts";
import type { Tool } from "../tool/define_tool.ts";
import { assertFunctionEvent, assertOpenApiEvent } from "./_envelope.ts";

/** Options of {@linkcode createLambdaHandler}. */
export interface LambdaHandlerOptions {
  /** The tools to serve. */
  tools: readonly Tool[];
  /** Gets the errors that the model does not see. The default is `console`. */
  logger?: Logger;
}

/** A Lambda handler that serves tools. */
export interface ToolLambdaHandler {
  /** Answers an action group that is defined by function details. */
  (event: BedrockAgentFunctionEvent, context?: LambdaContext): Promise<BedrockAgentFunctionResponse<string>>;
  /** Answers an action group that is defined by an OpenAPI document. */
  (event: BedrockAgentOpenApiEvent, context?: LambdaContext): Promise<BedrockAgentOpenApiResponse>;
  /** Answers AgentCore Gateway with the tool's result, or with `{ error }`. */
  (event: unknown, context?: LambdaContext): Promise<unknown>;
}

/**
 * Makes one Lambda handler for both kinds of Bedrock Agents action group, and for an AgentCore Gateway target.
 *
 * @example
 * ```ts
 * import { createLambdaHandler } from "@scope/bedrock-agentcore/resolver";
 * import { defineTool } from "@scope/bedrock-agentcore/tool";
 *
 * const now = defineTool({ name: "now", description: "Tells the time.", run: () => new Date() });
 * export const handler = createLambdaHandler({ tools: [now] });
 * ```
 */
export function createLambdaHandler({ tools, logger = console }: LambdaHandlerOptions): ToolLambdaHandler {
  const byName = prepareTools(tools);
  // Not at import, where it would slow the cold start of those who use only the Powertools drop-in.
  const answers = import("./_answer.ts");

  return async function handler(event: unknown, context?: LambdaContext): Promise<unknown> {
    const { answerFunction, answerGateway, answerOpenApi } = await answers;
    // The context comes first: a Gateway event is the model's arguments, which may look like anything.
    if (typeof context?.clientContext?.custom?.bedrockAgentCoreToolName === "string") {
      return await answerGateway(byName, event, context, logger);
    }
    if (isRecord(event) && "function" in event) {
      assertFunctionEvent(event);
      const tool = byName.get(event.function);
      return await answerFunction(tool, event as BedrockAgentFunctionEvent<string>, context, logger);
    }
    if (isRecord(event) && "apiPath" in event) {
      assertOpenApiEvent(event);
      return await answerOpenApi(byName, event, context, logger);
    }
    throw new Error(
      'Cannot answer the event: it has no "function" or "apiPath", and its context names no Gateway tool',
    );
  } as ToolLambdaHandler;
}
