/** A value whose scalars have no type yet. A `string` was in quotes; `bare` text was not. */
export type Loose = string | { bare: string } | Loose[] | Map<string, Loose>;

/** Thrown for text that cannot be read in just one way. */
export class AmbiguousError extends Error {}

const MAX_DEPTH = 32;

const SPACE = /\s*/y;
const QUOTED = /"[^"\\]*(?:\\.[^"\\]*)*"/y;
const BARE_KEY = /[^=,:"[\]{}]+/y;
// Quoting, escaping or markup of some other language would end up in the value.
const BARE_VALUE = /(?!['`‘“„«<]|\\"|&quot;)[^,[\]{}\r\n]*/y;

/** Parses JSON, the unquoted `[a, {b=c}]` that Bedrock Agents also sends, or a mix of the two. */
export function parseLoose(text: string): Loose {
  let at = 0;

  function take(pattern: RegExp): string {
    pattern.lastIndex = at;
    if (!pattern.test(text)) throw new AmbiguousError();
    return text.slice(at, at = pattern.lastIndex);
  }

  function peek(): string | undefined {
    take(SPACE);
    return text[at];
  }

  function skip(mark: string): boolean {
    if (peek() !== mark) return false;
    at++;
    return true;
  }

  function quoted(): string {
    try {
      return JSON.parse(take(QUOTED));
    } catch {
      throw new AmbiguousError();
    }
  }

  function each(close: string, read: () => void): void {
    if (skip(close)) return;
    do read(); while (skip(","));
    if (!skip(close)) throw new AmbiguousError();
  }

  function list(depth: number): Loose[] {
    const items: Loose[] = [];
    each("]", () => {
      if (peek() === "," || peek() === "]") throw new AmbiguousError();
      items.push(value(depth));
    });
    return items;
  }

  function map(depth: number): Map<string, Loose> {
    const entries = new Map<string, Loose>();
    each("}", () => {
      const [key, separator] = peek() === '"' ? [quoted(), ":"] : [take(BARE_KEY).trimEnd(), "="];
      if (!skip(separator) || entries.has(key)) throw new AmbiguousError();
      entries.set(key, value(depth));
    });
    return entries;
  }

  function value(depth: number): Loose {
    if (depth > MAX_DEPTH) throw new AmbiguousError();
    if (skip("[")) return list(depth + 1);
    if (skip("{")) return map(depth + 1);
    return peek() === '"' ? quoted() : { bare: take(BARE_VALUE).trimEnd() };
  }

  const result = value(0);
  if (peek() !== undefined) throw new AmbiguousError();
  return result;
}
