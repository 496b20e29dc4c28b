import { type Dialect, type PlainSchema, toPlainSchema } from "../tool/_plain_schema.ts";
import { writeTools } from "../tool/_prepare_tool.ts";
import type { Tool } from "../tool/define_tool.ts";
import { checkAgentName, toFlatParameter } from "./_agent_rules.ts";

/** The OpenAPI document of a Bedrock Agents action group. Its JSON is the group's `apiSchema.payload`. */
export interface AgentOpenApiSchema {
  /** The one version that Bedrock Agents takes. */
  openapi: "3.0.0";
  /** The API's title and version. */
  info: { title: string; version: string };
  /** `POST /<name>` for each tool. */
  paths: Record<string, {
    post: {
      operationId: string;
      description: string;
      "x-requireConfirmation"?: "ENABLED";
      requestBody?: { required: boolean; content: { "application/json": { schema: PlainSchema } } };
      responses: Record<string, { description: string; content: { "application/json": { schema: object } } }>;
    };
  }>;
}

/** Options of {@linkcode toOpenApiSchema}. */
export interface OpenApiSchemaOptions {
  /** The API's title. The default is `"Tools"`. */
  title?: string;
  /** The API's version. The default is `"1.0.0"`. */
  version?: string;
}

type Operation = AgentOpenApiSchema["paths"][string]["post"];

// An argument arrives as text whatever its declared type, so one of mixed type can be a string that holds JSON.
const DIALECT: Dialect = { mixed: (shape, depth) => depth === 1 ? toFlatParameter(shape) : undefined };

/**
 * Writes the OpenAPI document of a Bedrock Agents action group.
 *
 * @example
 * ```ts
 * import { toOpenApiSchema } from "@scope/bedrock-agentcore/resolver";
 * import { defineTool } from "@scope/bedrock-agentcore/tool";
 *
 * const now = defineTool({ name: "now", description: "Tells the time.", run: () => new Date() });
 * const apiSchema = { payload: JSON.stringify(toOpenApiSchema([now])) };
 * ```
 */
export function toOpenApiSchema(
  tools: readonly Tool[],
  { title = "Tools", version = "1.0.0" }: OpenApiSchemaOptions = {},
): AgentOpenApiSchema {
  const paths = writeTools(tools, "OpenAPI", ({ tool, shape }) => {
    checkAgentName("the name", tool.name);
    const schema = toPlainSchema(shape, DIALECT);
    // Bedrock Agents wants a description on every parameter.
    for (const [name, property] of Object.entries(schema.properties ?? {})) property.description ??= name;

    const requestBody = { required: "required" in schema, content: { "application/json": { schema } } };
    const post: Operation = {
      operationId: tool.name,
      description: tool.description,
      ...(tool.requireConfirmation && { "x-requireConfirmation": "ENABLED" }),
      ...(shape.fields?.size ? { requestBody } : {}),
      responses: {
        200: response("The result", {}),
        400: response("What is wrong with the arguments", { type: "string" }),
        422: response("Why the request cannot be met", { type: "string" }),
        500: response("An internal error", { type: "string" }),
      },
    };
    return [`/${tool.name}`, { post }];
  });
  return { openapi: "3.0.0", info: { title, version }, paths: Object.fromEntries(paths) };
}

function response(description: string, schema: object): Operation["responses"][string] {
  return { description, content: { "application/json": { schema } } };
}
