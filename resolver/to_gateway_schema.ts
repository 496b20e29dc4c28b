import { describeWithConfirmation } from "../tool/_describe.ts";
import { checkModelName, type PlainSchema, toPlainSchema } from "../tool/_plain_schema.ts";
import { writeTools } from "../tool/_prepare_tool.ts";
import type { Tool } from "../tool/define_tool.ts";

/** The `toolSchema` of an AgentCore Gateway's Lambda target. */
export interface GatewayToolSchema {
  /** One entry for each tool. */
  inlinePayload: { name: string; description: string; inputSchema: PlainSchema }[];
}

/** Options of {@linkcode toGatewaySchema}. */
export interface GatewaySchemaOptions {
  /** The target's name. The model sees `<targetName>___<tool>`, which must fit in 64 characters. */
  targetName: string;
}

/**
 * Writes the `toolSchema` of an AgentCore Gateway's Lambda target.
 *
 * @example
 * ```ts
 * import { toGatewaySchema } from "@scope/bedrock-agentcore/resolver";
 * import { defineTool } from "@scope/bedrock-agentcore/tool";
 *
 * const now = defineTool({ name: "now", description: "Tells the time.", run: () => new Date() });
 * const toolSchema = toGatewaySchema([now], { targetName: "clock" });
 * ```
 */
export function toGatewaySchema(tools: readonly Tool[], options: GatewaySchemaOptions): GatewayToolSchema {
  const targetName = options?.targetName ?? "";
  if (!/^([0-9a-zA-Z]-?){1,100}$/.test(targetName)) {
    throw new TypeError(
      `Cannot write the Gateway definition: targetName "${targetName}" must be letters and digits, with single "-" between`,
    );
  }
  return {
    inlinePayload: writeTools(tools, "Gateway", ({ tool, shape }) => {
      checkModelName(`${targetName}___${tool.name}`);
      return { name: tool.name, description: describeWithConfirmation(tool), inputSchema: toPlainSchema(shape) };
    }),
  };
}
