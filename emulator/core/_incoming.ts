import { readBody } from "../../commons/_read_body.ts";

/** What the emulator reads of a request, be it from a socket or a `fetch` call. */
export interface Incoming {
  readonly method: string;
  /** Whole, or from the path on. */
  readonly url: string;
  readonly headers: { get(name: string): string | null; keys(): Iterable<string> };
  /** Aborts when the client leaves. */
  readonly signal: AbortSignal;
  /** The whole body, or `undefined` as soon as it is known to be over `limit` bytes. */
  read(limit: number): Promise<Uint8Array | undefined>;
  /** The body as it arrives. To stop early leaves the connection open. */
  chunks(): AsyncIterable<Uint8Array> | Iterable<Uint8Array>;
}

export function fromFetch(request: Request): Incoming {
  return {
    method: request.method,
    url: request.url,
    headers: request.headers,
    get signal(): AbortSignal {
      return request.signal;
    },
    read: (limit) => readBody(request, limit),
    chunks: () => request.body?.values({ preventCancel: true }) ?? [],
  };
}
