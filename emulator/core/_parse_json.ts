import { messageOf } from "../../commons/_message_of.ts";
import { invalid } from "./_service_error.ts";

/** How deep a request's JSON may nest. Code that walks a parsed body can therefore recurse. */
export const MAX_DEPTH = 100;

const decoder = new TextDecoder();

/**
 * Parses a request's JSON, or throws a `ValidationException` that says what is wrong with it. `quote` adds the parser's
 * own message, which quotes the body and so must stay out of the journal.
 */
export function parseJson(source: Uint8Array | string, options?: { quote: boolean }): unknown {
  let value: unknown;
  try {
    value = JSON.parse(typeof source === "string" ? source : decoder.decode(source));
  } catch (error) {
    throw invalid(
      `Malformed input request: the body is not valid JSON${options?.quote ? ` (${messageOf(error)})` : ""}`,
    );
  }
  if (nestsPast(value, MAX_DEPTH)) throw invalid(`Malformed input request: JSON nests deeper than ${MAX_DEPTH} levels`);
  return value;
}

function nestsPast(value: unknown, depth: number): boolean {
  if (typeof value !== "object" || value === null) return false;
  if (depth === 0) return true;
  if (Array.isArray(value)) {
    for (const item of value) if (nestsPast(item, depth - 1)) return true;
  } else {
    for (const key in value) if (nestsPast((value as Record<string, unknown>)[key], depth - 1)) return true;
  }
  return false;
}
