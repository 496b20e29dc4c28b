import type { LambdaContext } from "../commons/lambda_context.ts";
import type {
  BedrockAgentFunctionEvent,
  BedrockAgentFunctionResponse,
  BedrockAgentParameter,
} from "../commons/lambda_events.ts";
import { type PreparedTool, prepareTool } from "../tool/_prepare_tool.ts";
import type { Tool } from "../tool/define_tool.ts";
import { assertFunctionEvent, functionReply } from "./_envelope.ts";
import { BedrockFunctionResponse } from "./bedrock_function_response.ts";

/** Options of {@linkcode BedrockAgentFunctionResolver}. */
export interface ResolverOptions {
  /** The default is `console`, with `debug` only if `AWS_LAMBDA_LOG_LEVEL` is `DEBUG`. */
  // deno-lint-ignore no-explicit-any
  logger?: Record<"debug" | "warn" | "error", (...content: any[]) => void> | undefined;
}

/** An argument of a Powertools-style handler. Arrays arrive as unparsed text. */
export type ParameterValue = string | number | boolean | ParameterValue[];

/** A Powertools-style handler. Its result goes out as JSON, unless it is a {@linkcode BedrockFunctionResponse}. */
export type ToolFunction<Params = Record<string, ParameterValue>> = (
  params: Params,
  options: { event: BedrockAgentFunctionEvent; context: LambdaContext },
) => unknown;

/**
 * A drop-in for the Powertools class of this name, which also takes tools from `defineTool`.
 *
 * @example
 * ```ts
 * import { BedrockAgentFunctionResolver } from "@scope/bedrock-agentcore/resolver";
 *
 * const app = new BedrockAgentFunctionResolver();
 * app.tool<{ a: number; b: number }>(({ a, b }) => a + b, { name: "add" });
 *
 * export const handler = (event: unknown) => app.resolve(event);
 * ```
 */
export class BedrockAgentFunctionResolver {
  readonly #tools = new Map<string, PreparedTool | { handler: ToolFunction; config: unknown }>();
  readonly #logger: NonNullable<ResolverOptions["logger"]>;
  // Loaded for the first defined tool, so that plain handlers do not pay for it.
  #answers: Promise<typeof import("./_answer.ts")> | undefined;

  /** Makes a resolver with no tools. One serves every invocation. */
  constructor(options?: ResolverOptions) {
    this.#logger = options?.logger ?? {
      // Importing node:process would cost more than the rest of this module.
      debug: globalThis.process?.env.AWS_LAMBDA_LOG_LEVEL?.trim() === "DEBUG" ? console.debug : () => {},
      warn: console.warn,
      error: console.error,
    };
  }

  /** Registers a handler under a name, in place of any earlier tool of that name. */
  tool<Params extends Record<string, ParameterValue>>(
    handler: ToolFunction<Params>,
    config: { name: string; description?: string },
  ): void;
  /** Registers a tool from `defineTool`, which is answered as `createLambdaHandler` answers it. */
  tool(tool: Tool): void;
  tool(tool: Tool | ToolFunction, config?: { name: string }): void {
    const isDefined = typeof tool === "object" && config === undefined;
    const entry = isDefined ? prepareTool(tool) : { handler: tool as ToolFunction, config };
    const { name } = isDefined ? tool : config!;
    if (isDefined) this.#answers ??= import("./_answer.ts");
    if (this.#tools.has(name)) this.#logger.warn(`Tool "${name}" already registered. Overwriting with new definition.`);
    this.#tools.set(name, entry);
    this.#logger.debug(`Tool "${name}" has been registered.`);
  }

  /** Answers a function-details event. Any other event is an error whose `cause` names the field at fault. */
  async resolve(event: unknown, context?: LambdaContext): Promise<BedrockAgentFunctionResponse> {
    assertFunctionEvent(event);
    // Taken before the handler runs: an edit to a map shows in the reply, and a new map on the event does not.
    const { function: name, actionGroup, sessionAttributes, promptSessionAttributes, knowledgeBasesConfiguration } =
      event;
    const carried = { sessionAttributes, promptSessionAttributes, knowledgeBasesConfiguration };

    const entry = this.#tools.get(name);
    if (entry === undefined) {
      this.#logger.error(`Tool "${name}" has not been registered.`);
      return functionReply(actionGroup, name, `Error: tool "${name}" has not been registered.`, undefined, carried);
    }
    if ("shape" in entry) {
      const { answerFunction } = await this.#answers!;
      return answerFunction(entry, event as BedrockAgentFunctionEvent<string>, context, this.#logger);
    }

    let body: string;
    try {
      let result = entry.handler(toParams(event.parameters), { event, context: context! });
      // To await a plain value would take a tenth of the event's time.
      if (typeof (result as PromiseLike<unknown> | undefined)?.then === "function") result = await result;
      if (result instanceof BedrockFunctionResponse) return result.build({ actionGroup, func: name });
      body = result === undefined || result === null || result === "" ? "" : JSON.stringify(result);
    } catch (error) {
      this.#logger.error(`An error occurred in tool ${name}.`, error);
      const reason = error instanceof Error ? `${error.name} - ${error.message}` : String(error);
      body = `Unable to complete tool execution due to ${reason}`;
    }
    return functionReply(actionGroup, name, body, undefined, carried);
  }
}

function toParams(parameters: BedrockAgentParameter[] = []): Record<string, ParameterValue> {
  const params: Record<string, ParameterValue> = {};
  for (const { name, type, value } of parameters) {
    if (name === "__proto__") continue;
    if (type === "number" || type === "integer") {
      const number = Number(value);
      params[name] = Number.isNaN(number) ? value : number;
    } else {
      params[name] = type === "boolean" ? value === "true" : value;
    }
  }
  return params;
}
