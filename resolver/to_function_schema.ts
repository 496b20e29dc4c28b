import type { BedrockAgentParameter } from "../commons/lambda_events.ts";
import { checkNamedFields, isRequired } from "../tool/_plain_schema.ts";
import { writeTools } from "../tool/_prepare_tool.ts";
import type { Tool } from "../tool/define_tool.ts";
import { checkAgentName, toFlatParameter } from "./_agent_rules.ts";

/** The `functionSchema` of a Bedrock Agents action group. */
export interface AgentFunctionSchema {
  /** One function for each tool. */
  functions: {
    name: string;
    description: string;
    parameters: Record<string, { type: BedrockAgentParameter["type"]; description?: string; required: boolean }>;
    requireConfirmation: "ENABLED" | "DISABLED";
  }[];
}

/** Options of {@linkcode toFunctionSchema}. */
export interface FunctionSchemaOptions {
  /** Your account's quota of parameters per function. The default is 5. */
  maxParameters?: number;
}

/**
 * Writes the `functionSchema` of a Bedrock Agents action group.
 *
 * @example
 * ```ts
 * import { toFunctionSchema } from "@scope/bedrock-agentcore/resolver";
 * import { defineTool } from "@scope/bedrock-agentcore/tool";
 *
 * const now = defineTool({ name: "now", description: "Tells the time.", run: () => new Date() });
 * const functionSchema = toFunctionSchema([now]);
 * ```
 */
export function toFunctionSchema(
  tools: readonly Tool[],
  { maxParameters = 5 }: FunctionSchemaOptions = {},
): AgentFunctionSchema {
  return {
    functions: writeTools(tools, "function", ({ tool: { name, description, requireConfirmation }, shape }) => {
      checkAgentName("the name", name);
      checkLength("the description", description, 1200);
      checkNamedFields(shape);
      const fields = [...shape.fields ?? []];
      if (fields.length > maxParameters) {
        throw new Error(
          `it has ${fields.length} parameters, and the quota is ${maxParameters}; set maxParameters if AWS raised yours`,
        );
      }

      const parameters = fields.map(([key, field]) => {
        checkAgentName("the parameter name", key);
        const parameter = toFlatParameter(field);
        checkLength(`the description of "${key}", with its form and limits,`, parameter.description ?? "", 500);
        return [key, { ...parameter, required: isRequired(shape, key) }];
      });
      return {
        name,
        description,
        parameters: Object.fromEntries(parameters),
        requireConfirmation: requireConfirmation ? "ENABLED" : "DISABLED",
      };
    }),
  };
}

function checkLength(what: string, text: string, limit: number): void {
  const { length } = [...text];
  if (length > limit) throw new Error(`${what} has ${length} characters, and the limit is ${limit}`);
}
