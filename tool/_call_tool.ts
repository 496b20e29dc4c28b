import type { StandardSchemaV1 } from "@standard-schema/spec";
import { shorten } from "../commons/_cut.ts";
import { validate } from "../commons/_validate.ts";
import type { Logger } from "../commons/logger.ts";
import { shapeInWords } from "./_describe.ts";
import type { PreparedTool } from "./_prepare_tool.ts";
import { fieldOf, itemOf, type Shape } from "./_shape.ts";
import type { ToolContext } from "./tool_context.ts";
import { ToolError } from "./tool_error.ts";

/** How a call ended. Each surface only puts this in its own envelope. */
export interface Outcome {
  /** `invalid` is bad arguments, `refused` a `ToolError`, and `failed` any other error. */
  status: "done" | "invalid" | "refused" | "failed" | "unknown";
  /** What the model reads. */
  text: string;
  /** What `run` returned. */
  value?: unknown;
}

export type ErrorLogger = Pick<Logger, "error">;

// Libraries quote the value that they refuse, and the model pays for each token of it.
const MAX_PROBLEMS = 5;
const MAX_QUOTED = 300;

/** Validates the arguments and runs the tool. */
export async function callTool(
  { tool, shape }: PreparedTool,
  args: unknown,
  context: ToolContext,
  logger: ErrorLogger,
): Promise<Outcome> {
  try {
    const result = tool.input ? await validate(tool.input, args) : { value: {} };
    if (result.issues) {
      const problems = result.issues.slice(0, MAX_PROBLEMS).map((issue) => explain(issue, shape, args));
      const more = result.issues.length - MAX_PROBLEMS;
      return invalidArguments(tool.name, more > 0 ? [...problems, `and ${more} more`] : problems);
    }
    const value = await tool.run(result.value, context);
    return { status: "done", value, text: toText(value) };
  } catch (error) {
    if (error instanceof ToolError) return { status: "refused", text: error.message };
    logger.error(`Tool "${tool.name}" failed`, { error });
    return { status: "failed", text: `The tool ${tool.name} failed because of an internal error.` };
  }
}

/** The outcome of a call to a tool that is not there. */
export function unknownTool(name: string, logger: ErrorLogger): Outcome {
  const quoted = JSON.stringify(clip(name));
  logger.error(`Cannot call tool ${quoted}: there is no such tool`);
  return { status: "unknown", text: `There is no tool named ${quoted}.` };
}

/** The outcome of a call with bad arguments: one line. */
export function invalidArguments(toolName: string, problems: string[]): Outcome {
  return { status: "invalid", text: `Invalid arguments for ${toolName}: ${problems.join("; ")}`.replace(/\s+/g, " ") };
}

/** Shortens text that came from the model. */
export function clip(text: string): string {
  return shorten(text, MAX_QUOTED);
}

function toText(value: unknown): string {
  if (typeof value === "string") return value;
  if (value === undefined) return "Done.";
  const text: string | undefined = JSON.stringify(value);
  if (text === undefined) throw new TypeError(`Cannot send the result: JSON has no "${typeof value}"`);
  return text;
}

/** Names the field, and says what is allowed where the library's message does not. */
function explain({ path = [], message }: StandardSchemaV1.Issue, root: Shape, args: unknown): string {
  let field = "";
  let shape: Shape | undefined = root;
  let value = args;
  let required = false;
  for (const segment of path) {
    const key = typeof segment === "object" ? segment.key : segment;
    const name = String(key);
    field += typeof key === "number" ? `[${key}]` : field ? `.${name}` : name;
    required = shape?.required?.includes(name) ?? false;
    shape = shape && (typeof key === "number" ? itemOf(shape, key) : fieldOf(shape, name));
    value = (value as Record<PropertyKey, unknown> | undefined)?.[key];
  }

  if (!field) return clip(message);
  if (shape && required && value === undefined) return `${clip(field)} is required: ${shapeInWords(shape)}`;
  const problem = `${clip(field)}: ${clip(message)}`;
  return shape && isVague(problem, shape) ? `${problem}, allowed: ${shapeInWords(shape)}` : problem;
}

function isVague(problem: string, { branches, description, enum: choices = [] }: Shape): boolean {
  // ArkType gives a field's description in place of the rule that was broken.
  if (branches || description && problem.includes(`must be ${description}`)) return true;
  return choices.some((choice) => !problem.includes(JSON.stringify(choice)));
}
