import { cut } from "../../commons/_cut.ts";

/** The end of a piece of `text` that starts at `start` and has up to `count` code points. */
function endAfter(text: string, start: number, count: number): number {
  let end = start;
  for (let taken = 0; taken < count && end < text.length; taken++) end += text.codePointAt(end)! > 0xffff ? 2 : 1;
  return end;
}

/** `text` in pieces of `size` code points. Empty text is one empty piece. */
export function split(text: string, size: number): string[] {
  const pieces: string[] = [];
  let start = 0;
  do {
    const end = endAfter(text, start, size);
    pieces.push(text.slice(start, end));
    start = end;
  } while (start < text.length);
  return pieces;
}

/** A name from a request, short enough for a message. It is a copy, since a slice would keep the whole alive. */
export function brief(name: string): string {
  return name.length <= 256 ? name : [...cut(name, 256), "…"].join("");
}

/** The first hundred of `items`, joined. */
export function briefList(items: readonly string[], separator: string): string {
  return (items.length > 100 ? [...items.slice(0, 100), "…"] : items).join(separator);
}
