import type { Readable } from "node:stream";

/**
 * Calls `onLine` with each line that a newline has ended, and `onRest` with any text after the last one.
 * `node:readline` would also break at U+2028, which JSON leaves as it is.
 */
export function onLines(input: Readable, onLine: (line: string) => void, onRest?: (rest: string) => void): void {
  let begun = "";
  input.setEncoding("utf8").on("data", (chunk: string) => {
    const lines = chunk.split("\n");
    lines[0] = begun + lines[0];
    begun = lines.pop()!;
    for (const line of lines) onLine(line);
  }).on("end", () => begun && onRest?.(begun));
}
