import type { LambdaContext } from "../commons/lambda_context.ts";
import type {
  BedrockAgentFunctionEvent,
  BedrockAgentFunctionResponse,
  BedrockAgentOpenApiEvent,
  BedrockAgentOpenApiResponse,
  BedrockAgentParameter,
  GatewayCall,
} from "../commons/lambda_events.ts";
import { callTool, clip, type ErrorLogger, invalidArguments, type Outcome, unknownTool } from "../tool/_call_tool.ts";
import { shapeInWords } from "../tool/_describe.ts";
import type { PreparedTool } from "../tool/_prepare_tool.ts";
import { fieldOf } from "../tool/_shape.ts";
import type { ToolContext } from "../tool/tool_context.ts";
import { carry, functionReply } from "./_envelope.ts";
import { AmbiguousError } from "./_parse_loose.ts";
import { readValue } from "./_read_value.ts";
import { withNulls } from "./_with_nulls.ts";

const HTTP_STATUS = { done: 200, invalid: 400, unknown: 404, refused: 422, failed: 500 };

/** Answers a function-details event. */
export async function answerFunction(
  tool: PreparedTool | undefined,
  event: BedrockAgentFunctionEvent<string>,
  lambdaContext: LambdaContext | undefined,
  logger: ErrorLogger,
): Promise<BedrockAgentFunctionResponse> {
  const { actionGroup, function: name, parameters = [] } = event;
  const { status, text } = tool
    ? await callWithText(tool, parameters, toolContext("function", event, lambdaContext), logger)
    : unknownTool(name, logger);
  // FAILURE would end the InvokeAgent call before the model could say anything to the user.
  return functionReply(actionGroup, name, text, status === "invalid" ? "REPROMPT" : undefined, event);
}

/** Answers an OpenAPI event. */
export async function answerOpenApi(
  tools: Map<string, PreparedTool>,
  event: BedrockAgentOpenApiEvent,
  lambdaContext: LambdaContext | undefined,
  logger: ErrorLogger,
): Promise<BedrockAgentOpenApiResponse> {
  const { actionGroup, apiPath, httpMethod, parameters = [], requestBody } = event;
  const tool = httpMethod.toUpperCase() === "POST" && apiPath[0] === "/" ? tools.get(apiPath.slice(1)) : undefined;
  const body = Object.values(requestBody?.content ?? {}).flatMap((media) => media.properties);
  const { status, text } = tool
    ? await callWithText(tool, [...parameters, ...body], toolContext("openapi", event, lambdaContext), logger)
    : unknownTool(`${httpMethod} ${apiPath}`, logger);
  const responseBody = { "application/json": { body: text } };
  const response = { actionGroup, apiPath, httpMethod, httpStatusCode: HTTP_STATUS[status], responseBody };
  return carry({ messageVersion: "1.0", response }, event);
}

/** Answers a Gateway call. */
export async function answerGateway(
  tools: Map<string, PreparedTool>,
  args: unknown,
  lambdaContext: LambdaContext,
  logger: ErrorLogger,
): Promise<unknown> {
  const call: GatewayCall = lambdaContext.clientContext?.custom;
  const name = call.bedrockAgentCoreToolName.replace(/^.*?___/, "");
  const tool = tools.get(name);
  const { status, text, value } = tool
    ? await callTool(tool, withNulls(args ?? {}, tool.shape), toolContext("gateway", call, lambdaContext), logger)
    : unknownTool(name, logger);
  // The Gateway hides the text of a thrown error from the model.
  return status === "done" ? value ?? null : { error: text };
}

function callWithText(
  prepared: PreparedTool,
  parameters: BedrockAgentParameter[],
  context: ToolContext,
  logger: ErrorLogger,
): Outcome | Promise<Outcome> {
  const args: Record<string, unknown> = {};
  for (const { name, value: text } of parameters) {
    if (name === "__proto__") continue;
    const field = fieldOf(prepared.shape, name);
    try {
      const value = field ? readValue(text, field) : text;
      if (value !== undefined) args[name] = value;
    } catch (error) {
      if (!(error instanceof AmbiguousError)) throw error;
      const problem = `${clip(name)} is ambiguous, so send it as JSON, with strings in double quotes`;
      return invalidArguments(prepared.tool.name, [`${problem}: ${shapeInWords(field!)}`]);
    }
  }
  return callTool(prepared, withNulls(args, prepared.shape), context, logger);
}

function toolContext<Surface extends string, Event>(
  surface: Surface,
  event: Event,
  lambdaContext: LambdaContext | undefined,
) {
  let signal: AbortSignal | undefined;
  return {
    surface,
    event,
    lambdaContext,
    // Making a signal takes longer than the rest of a call, and few tools read it.
    get signal() {
      return signal ??= new AbortController().signal;
    },
  };
}
