import { Buffer } from "node:buffer";

/** One event of a streamed answer. */
export interface StreamEvent {
  type: string;
  body: Record<string, unknown>;
  /** Whether it carries content. Such an event waits its turn, and counts towards a fault's `afterChunks`. */
  delta?: boolean;
}

/** The value of a `bytes` field that carries JSON. */
export function toBytesField(value: unknown): string {
  return Buffer.from(JSON.stringify(value)).toString("base64");
}
