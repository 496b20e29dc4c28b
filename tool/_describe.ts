import type { Shape } from "./_shape.ts";
import type { Tool } from "./define_tool.ts";

const json = JSON.stringify;

/** How each keyword that limits a value reads in words. */
const LIMITS: Record<string, (value: unknown, shape: Shape) => string | false> = {
  enum: (choices) => `one of ${[...new Set(choices as unknown[])].map((choice) => json(choice)).join(", ")}`,
  // zod gives every integer the bounds of a safe integer.
  minimum: (bound) => bound !== Number.MIN_SAFE_INTEGER && `at least ${bound}`,
  maximum: (bound) => bound !== Number.MAX_SAFE_INTEGER && `at most ${bound}`,
  exclusiveMinimum: (bound) => `more than ${bound}`,
  exclusiveMaximum: (bound) => `less than ${bound}`,
  multipleOf: (factor) => `a multiple of ${factor}`,
  minLength: (length) => `at least ${count(length, "character")}`,
  maxLength: (length) => `at most ${count(length, "character")}`,
  minItems: (length, { tuple }) => !tuple && `at least ${count(length, "item")}`,
  maxItems: (length, { tuple }) => !tuple && `at most ${count(length, "item")}`,
  uniqueItems: (unique) => unique === true && "no item twice",
  format: (format) => `in ${format} format`,
  pattern: (pattern, shape) => !hasKnownFormat(shape) && `matching /${pattern}/`,
  default: (value) => `default ${json(value)}`,
};

const KNOWN_FORMAT = /^(date|time|date-time|duration|email|hostname|ipv4|ipv6|uri|uuid)$/;

/** Whether a model knows the shape's format by name, so that its pattern, often hundreds of characters, can go. */
export function hasKnownFormat({ format }: Shape): boolean {
  return KNOWN_FORMAT.test(String(format));
}

/** A shape's limits in words, apart from the keywords that a surface carries itself. */
export function limitsInWords(shape: Shape, carried: readonly string[] = []): string[] {
  return Object.entries(LIMITS)
    .filter(([keyword]) => shape[keyword] !== undefined && !carried.includes(keyword))
    .flatMap(([keyword, inWords]) => inWords(shape[keyword], shape) || []);
}

/** A shape's structure in words, such as `array of {sku: string, qty?: integer (at least 1)}`. */
export function typeInWords(shape: Shape): string {
  const { type, branches, fields, values, items, tuple, required, recursive } = shape;
  if (recursive) return `${type ?? "value"} nested in the same form`;
  if (branches) return branches.map(shapeInWords).join(" or ") || "null";
  if (tuple) return `[${tuple.map(shapeInWords).join(", ")}]`;
  if (items) return items.branches ? `array of (${shapeInWords(items)})` : `array of ${shapeInWords(items)}`;
  const entries = [...fields ?? []]
    .map(([name, field]) => `${name}${required?.includes(name) ? "" : "?"}: ${shapeInWords(field)}`);
  if (values) entries.push(`any key: ${shapeInWords(values)}`);
  return entries.length > 0 ? `{${entries.join(", ")}}` : type ?? "any value";
}

/** A shape's structure, limits and description in words. */
export function shapeInWords(shape: Shape): string {
  const notes = [...limitsInWords(shape), shape.description].filter(Boolean).join("; ");
  return typeInWords(shape) + (notes && ` (${notes})`) +
    (shape.nullable && shape.branches?.length !== 0 ? " or null" : "");
}

/** The user's description, then each note as a sentence. It is left out when there is nothing to say. */
export function describe(description: string | undefined, notes: string[]): { description?: string } {
  if (notes.length === 0) return description ? { description } : {};
  const opening = description ? [description.trim().replace(/(?<![.!?])$/, ".")] : [];
  return { description: [...opening, ...notes.map((note) => `${note[0]!.toUpperCase()}${note.slice(1)}.`)].join(" ") };
}

/** A tool's description, for a surface that has no way to ask the user itself. */
export function describeWithConfirmation({ description, requireConfirmation }: Tool): string {
  return describe(description, requireConfirmation ? ["ask the user to confirm before you call this"] : [])
    .description!;
}

function count(amount: unknown, noun: string): string {
  return `${amount} ${noun}${amount === 1 ? "" : "s"}`;
}
