import type { Socket } from "node:net";

/**
 * Calls `listener` with each line that a newline has ended. `node:readline` would also break at U+2028, which JSON
 * leaves as it is, and would give the half line of a process that died.
 */
export function onLines(socket: Socket, listener: (line: string) => void): void {
  let begun = "";
  socket.setEncoding("utf8").on("data", (chunk: string) => {
    const lines = chunk.split("\n");
    lines[0] = begun + lines[0];
    begun = lines.pop()!;
    for (const line of lines) listener(line);
  });
}
