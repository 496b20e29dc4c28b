import { invalid } from "./_service_error.ts";

/** How deep a request's JSON may nest. Code that walks a parsed body can therefore recurse. */
export const MAX_DEPTH = 100;

const decoder = new TextDecoder();

/** Parses a request's JSON, or throws a `ValidationException` that says what is wrong with it. */
export function parseJson(source: Uint8Array | string): unknown {
  let value: unknown;
  try {
    value = JSON.parse(typeof source === "string" ? source : decoder.decode(source));
  } catch {
    // The parser's own message quotes the body, and refusals go into the journal.
    throw invalid("Malformed input request: the body is not valid JSON");
  }
  if (nestsPast(value, MAX_DEPTH)) throw invalid(`Malformed input request: JSON nests deeper than ${MAX_DEPTH} levels`);
  return value;
}

function nestsPast(value: unknown, depth: number): boolean {
  if (typeof value !== "object" || value === null) return false;
  return depth === 0 ||
    (Array.isArray(value) ? value : Object.values(value)).some((item) => nestsPast(item, depth - 1));
}
