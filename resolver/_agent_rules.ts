import { describe, limitsInWords, typeInWords } from "../tool/_describe.ts";
import { typeOf } from "../tool/_plain_schema.ts";
import type { Shape } from "../tool/_shape.ts";

/** Throws unless Bedrock Agents takes `name` for a function or a parameter. */
export function checkAgentName(what: string, name: string): void {
  if (/^([0-9a-zA-Z][_-]?){1,100}$/.test(name)) return;
  throw new Error(`${what} "${name}" must be 1 to 100 letters or digits, each followed by at most one "_" or "-"`);
}

/** A parameter that has only a type and a description. One that has no such type is a string that holds JSON. */
export function toFlatParameter(
  shape: Shape,
): { type: "string" | "number" | "integer" | "boolean" | "array"; description?: string } {
  const type = typeOf(shape);
  const isJson = type === undefined || type === "array" || type === "object";
  const form = isJson ? [`as JSON: ${typeInWords(shape)}`] : shape.branches ? [typeInWords(shape)] : [];
  return {
    type: type === undefined || type === "object" ? "string" : type,
    ...describe(shape.description, [...form, ...limitsInWords(shape)]),
  };
}
