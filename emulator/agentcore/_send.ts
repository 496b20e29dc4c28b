import { Buffer } from "node:buffer";
import { type IncomingMessage, request as httpRequest } from "node:http";

/** A request to an agent: a POST if it has a body, else a GET. */
export interface Message {
  headers?: Record<string, string>;
  body?: Uint8Array;
  /** Ends the request, and the reading of its answer. */
  signal: AbortSignal;
}

/**
 * Resolves at the answer's headers. `fetch` would obey proxy variables and cut off an answer after five quiet minutes.
 * Each request has its own connection, so that none is lost on one that the agent is closing.
 */
export async function send(url: string, { headers, body, signal }: Message): Promise<IncomingMessage> {
  const request = url.startsWith("https:") ? (await import("node:https")).request : httpRequest;
  signal.throwIfAborted();
  return await new Promise((resolve, reject) => {
    const outgoing = request(url, { method: body ? "POST" : "GET", headers, agent: false }, resolve);
    outgoing.on("error", reject).end(body);
    signal.addEventListener("abort", () => {
      reject(signal.reason);
      outgoing.destroy();
    });
  });
}

/** The start of an answer's body: at most `limit` bytes, as text. */
export async function readStart(answer: IncomingMessage, limit: number): Promise<string> {
  const chunks: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of answer) {
    chunks.push(chunk);
    if ((size += chunk.length) >= limit) break;
  }
  return Buffer.concat(chunks).toString("utf8", 0, limit);
}

/** Whether a request failed because nothing listens at its address, so that none of it was delivered. */
export function wasRefused(error: unknown): boolean {
  return (error as NodeJS.ErrnoException | undefined)?.code === "ECONNREFUSED";
}
