import type { JsonValue } from "../commons/json_value.ts";
import { describeWithConfirmation } from "./_describe.ts";
import { checkModelName } from "./_plain_schema.ts";
import { writeTools } from "./_prepare_tool.ts";
import type { Tool } from "./define_tool.ts";

/** The `toolConfig` of a Converse request. */
export interface ConverseToolConfig {
  /** Each tool's name, description and JSON Schema. */
  tools: { toolSpec: { name: string; description: string; inputSchema: { json: Record<string, JsonValue> } } }[];
}

/**
 * Writes the `toolConfig` of a Converse request.
 *
 * @example
 * ```ts
 * import { defineTool, toToolConfig } from "@scope/bedrock-agentcore/tool";
 *
 * const now = defineTool({ name: "now", description: "Tells the time.", run: () => new Date() });
 * const toolConfig = toToolConfig([now]);
 * ```
 */
export function toToolConfig(tools: readonly Tool[]): ConverseToolConfig {
  return {
    tools: writeTools(tools, "Converse", ({ tool, jsonSchema }) => {
      checkModelName(tool.name);
      const inputSchema = { json: structuredClone(jsonSchema) };
      return { toolSpec: { name: tool.name, description: describeWithConfirmation(tool), inputSchema } };
    }),
  };
}
