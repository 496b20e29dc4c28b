import type { JsonValue } from "../commons/json_value.ts";
import { type JsonSchema, resolveRef, type Shape, toShape } from "./_shape.ts";
import type { Tool } from "./define_tool.ts";

/** A checked tool, with what the surfaces need of its schema. */
export interface PreparedTool {
  tool: Tool;
  /** The input's JSON Schema as the library wrote it, with an object at the top. */
  jsonSchema: Record<string, JsonValue>;
  shape: Shape;
}

const prepared = new WeakMap<Tool, PreparedTool>();

/** Has each library's converter refuse the types that JSON cannot carry, and only those, as zod's does. */
const LIBRARY_OPTIONS = new Map<string, Record<string, unknown>>([
  // Otherwise one `trim` or `check`, which validation enforces anyway, fails the whole schema.
  ["valibot", { overrideAction: ({ jsonSchema }: { jsonSchema: unknown }) => jsonSchema }],
  ["arktype", { fallback: { date: refuseType, domain: refuseType, proto: refuseType } }],
]);

/** Checks a tool and converts its schema, once. */
export function prepareTool(tool: Tool): PreparedTool {
  let result = prepared.get(tool);
  if (!result) prepared.set(tool, result = forTool("define", tool, () => prepare(tool)));
  return result;
}

/** Prepares a list of tools, and keys them by name. */
export function prepareTools(tools: readonly Tool[]): Map<string, PreparedTool> {
  if (!Array.isArray(tools)) throw new TypeError(`Cannot use the tools: expected an array, not "${typeof tools}"`);
  const byName = new Map<string, PreparedTool>();
  for (const tool of tools) {
    const entry = prepareTool(tool);
    if (byName.has(tool.name)) throw new TypeError(`Cannot use tool "${tool.name}": another tool has the same name`);
    byName.set(tool.name, entry);
  }
  return byName;
}

/** Writes each tool's definition for a surface. What `write` throws comes out with the tool's name. */
export function writeTools<T>(tools: readonly Tool[], surface: string, write: (tool: PreparedTool) => T): T[] {
  const entries = [...prepareTools(tools).values()];
  if (entries.length === 0) throw new TypeError(`Cannot write the ${surface} definition: there are no tools`);
  return entries.map((entry) => forTool(`write the ${surface} definition of`, entry.tool, () => write(entry)));
}

function forTool<T>(verb: string, tool: Tool, work: () => T): T {
  try {
    return work();
  } catch (cause) {
    throw new TypeError(`Cannot ${verb} tool "${tool?.name}": ${(cause as Error).message}`, { cause });
  }
}

function prepare(tool: Tool): PreparedTool {
  if (typeof tool?.run !== "function") throw new Error("run must be a function");
  for (const key of ["name", "description"] as const) {
    if (typeof tool[key] !== "string" || !tool[key].trim()) {
      throw new Error(`${key} must be a string that is not blank`);
    }
  }

  const root = jsonSchemaOf(tool);
  const shape = toShape(root);
  if (shape.type !== "object" || shape.nullable) {
    throw new Error("input must be an object schema; put a union, an array or a single value in a field of one");
  }
  const { $schema: _dialect, ...top } = flatten(root, root);
  return { tool, shape, jsonSchema: { ...top, type: "object" } as PreparedTool["jsonSchema"] };
}

/** Merges a schema's own `$ref` and `allOf` into it. Models take only a plain object at the top. */
function flatten({ $ref, allOf = [], ...own }: JsonSchema, root: JsonSchema): JsonSchema {
  const parts = $ref ? [resolveRef(root, $ref), ...allOf] : allOf;
  return parts.map((part) => flatten(part, root)).reduce((merged, part) => {
    const properties = { ...merged.properties };
    for (const [name, field] of Object.entries(part.properties ?? {})) {
      properties[name] = Object.hasOwn(properties, name) ? { allOf: [properties[name]!, field] } : field;
    }
    const required = [...new Set([...merged.required ?? [], ...part.required ?? []])];
    return { ...part, ...merged, properties, ...(required.length > 0 && { required }) };
  }, own);
}

function jsonSchemaOf(tool: Tool): JsonSchema {
  const { input } = tool;
  if (input === undefined) {
    // Under another library's name for it, the schema would be lost with no sign.
    const misnamed = ["inputSchema", "parameters", "schema"].find((key) => key in tool);
    if (misnamed) throw new Error(`the schema goes in "input", not in "${misnamed}"`);
    return { type: "object", properties: {} };
  }
  const standard = input?.["~standard"];
  if (typeof standard?.validate !== "function") throw new Error("input must be a Standard Schema");
  if (!standard.jsonSchema) {
    throw new Error("input gives no JSON Schema; use zod 4.2 or later, ArkType, or valibot's toStandardJsonSchema()");
  }
  return standard.jsonSchema.input({ target: "draft-2020-12", libraryOptions: LIBRARY_OPTIONS.get(standard.vendor) });
}

function refuseType(): never {
  throw new Error("input has a type that JSON cannot carry, such as a Date or a bigint");
}
