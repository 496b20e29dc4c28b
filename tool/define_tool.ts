import type { StandardJSONSchemaV1, StandardSchemaV1 } from "@standard-schema/spec";
import { prepareTool } from "./_prepare_tool.ts";
import type { ToolContext } from "./tool_context.ts";

/** A tool that a model can call. */
export interface Tool<Input = unknown, Output = unknown> {
  /** The name that the model calls. One such as `find_order` suits every surface. */
  readonly name: string;
  /** Tells the model what the tool does, and when to call it. */
  readonly description: string;
  /** An object schema that also gives JSON Schema: zod, ArkType or valibot. Leave it out if there are no arguments. */
  readonly input?: StandardSchemaV1<unknown, Input> & StandardJSONSchemaV1<unknown, Input>;
  /** Has Bedrock Agents ask the user before it calls. On other surfaces the description tells the model to ask. */
  readonly requireConfirmation?: boolean;
  /** Does the work, with validated input. Throw a `ToolError` to tell the model why it cannot be done. */
  run(input: Input, context: ToolContext): Output | Promise<Output>;
}

/**
 * Checks a tool's definition, and types the input of `run` from its schema.
 *
 * @example
 * ```ts
 * import { defineTool } from "@scope/bedrock-agentcore/tool";
 * import { z } from "zod";
 *
 * const add = defineTool({
 *   name: "add",
 *   description: "Adds two numbers.",
 *   input: z.object({ a: z.number(), b: z.number() }),
 *   run: ({ a, b }) => a + b,
 * });
 * ```
 */
export function defineTool<Input = Record<never, never>, Output = unknown>(
  tool: Tool<Input, Output>,
): Tool<Input, Output> {
  prepareTool(tool);
  return tool;
}
