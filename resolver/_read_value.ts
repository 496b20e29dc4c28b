import { branchesOf, fieldOf, itemOf, type Shape, type ShapeType } from "../tool/_shape.ts";
import { AmbiguousError, type Loose, parseLoose } from "./_parse_loose.ts";

const ANYTHING: Shape = {};
const DECIMAL = /^[+-]?(\d+(\.\d*)?|\.\d+)(e[+-]?\d+)?$/i;

/**
 * Reads the text that Bedrock Agents sends for a value of `shape`. Gives `undefined` for an absent value, and throws
 * `AmbiguousError` rather than guess. Text that fits no type stays text, for validation to refuse.
 */
export function readValue(text: string, shape: Shape): unknown {
  const trimmed = text.trim();
  if (trimmed === "") return allows(shape, "string", text) ? text : undefined;
  if (isOnly(shape, "string")) return trimmed === "null" && shape.nullable ? null : text;
  if (trimmed === "null") return null;

  const isList = isOnly(shape, "array");
  if (!isList && !/^["[{]/.test(trimmed)) {
    const literal = readLiteral(trimmed, shape);
    if (literal === undefined) return text;
    // `007`, `1.10` and a 20-digit id would each lose something as a number.
    if (allows(shape, "string", text) && String(literal) !== trimmed) throw new AmbiguousError();
    return literal;
  }

  const exact = isJson(trimmed);
  // Outside JSON, a comma between digits may be part of a number such as `1,200`.
  if (!exact && (allows(shape, "string", text) || /\d,\d/.test(trimmed))) throw new AmbiguousError();
  const loose = parseLoose(trimmed);
  // A list in quotes may be one item, or a list that was encoded twice.
  if (isList && typeof loose === "string" && /^\s*\[/.test(loose)) throw new AmbiguousError();
  return read(isList && !Array.isArray(loose) ? [loose] : loose, shape, exact);
}

/** Gives each scalar its declared type. `exact` says that the text was JSON, which settles any doubt. */
function read(loose: Loose, shape: Shape, exact: boolean): unknown {
  if (typeof loose === "string") return allows(shape, "string") ? loose : readLiteral(loose, shape) ?? loose;
  if (Array.isArray(loose)) return loose.map((item, index) => read(item, itemOf(shape, index) ?? ANYTHING, exact));
  if (!(loose instanceof Map)) return readBare(loose.bare, shape, exact);

  const entries = [...loose].map(([name, item]) => {
    const field = fieldOf(shape, name);
    // In `{note=a, b=c}`, an undeclared `b` may be the rest of the note.
    if (!field && !exact) throw new AmbiguousError();
    return [name, read(item, field ?? ANYTHING, exact)];
  });
  return Object.fromEntries(entries.filter(([name, value]) => name !== "__proto__" && value !== undefined));
}

function readBare(text: string, shape: Shape, exact: boolean): unknown {
  if (text === "null") return null;
  const mayBeText = allows(shape, "string", text);
  if (text === "") return mayBeText ? text : undefined;
  const literal = readLiteral(text, shape);
  if (literal === undefined) return text;
  if (!exact && mayBeText) throw new AmbiguousError();
  return literal;
}

function readLiteral(text: string, shape: Shape): number | boolean | undefined {
  if (/^(true|false)$/i.test(text)) return allows(shape, "boolean") ? text.toLowerCase() === "true" : undefined;
  if (!DECIMAL.test(text)) return undefined;
  const number = Number(text);
  if (allows(shape, "number")) return Number.isFinite(number) ? number : undefined;
  // Past this bound an integer would be rounded to a different one.
  return allows(shape, "integer") && Math.abs(number) <= Number.MAX_SAFE_INTEGER ? number : undefined;
}

function allows(shape: Shape, type: ShapeType, text?: string): boolean {
  return branchesOf(shape).some((branch) =>
    (branch.type ?? type) === type && (text === undefined || (branch.enum?.includes(text) ?? true))
  );
}

function isOnly(shape: Shape, type: ShapeType): boolean {
  return branchesOf(shape).every((branch) => branch.type === type);
}

function isJson(text: string): boolean {
  try {
    JSON.parse(text);
    return true;
  } catch {
    return false;
  }
}
