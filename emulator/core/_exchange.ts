import type { Incoming } from "./_incoming.ts";
import { parseJson } from "./_parse_json.ts";
import { invalid } from "./_service_error.ts";

/** The largest request body that the emulator reads, in bytes. */
export const MAX_BODY_BYTES = 32 * 1024 * 1024;

/** The part of a fault rule that only a service can carry out. */
export interface Effect {
  name: string;
  params: Record<string, unknown>;
}

/** One request on its way through the emulator. */
export class Exchange {
  readonly request: Incoming;
  /** The path as it was sent, without a namespace prefix. */
  readonly path: string;
  /** The decoded parameters of the route's path. */
  params: Record<string, string> = {};
  /** Whether the route is duplex. */
  duplex = false;
  /** Set when a fault rule with an `effect` fired. */
  effect: Effect | undefined;
  /** What the route adds to the journal. Never the text of a prompt. */
  readonly ids: Record<string, string> = {};
  /** Why no script answered, for the journal. */
  miss: string | undefined;
  readonly #search: string;
  readonly #closing: AbortSignal;
  #signal: AbortSignal | undefined;
  #bytes: Promise<Uint8Array> | undefined;

  constructor(request: Incoming, path: string, search: string, closing: AbortSignal) {
    this.request = request;
    this.path = path;
    this.#search = search;
    this.#closing = closing;
  }

  get query(): URLSearchParams {
    return new URLSearchParams(this.#search);
  }

  /** Aborts when the client leaves or the namespace closes. It is costly to make, so ask for it only to wait. */
  get signal(): AbortSignal {
    return this.#signal ??= AbortSignal.any([this.request.signal, this.#closing]);
  }

  /** The whole body. It may be asked for again. */
  bytes(): Promise<Uint8Array> {
    return this.#bytes ??= this.request.read(MAX_BODY_BYTES).then((bytes) => {
      if (!bytes) throw invalid(`The request body is over the limit of ${MAX_BODY_BYTES} bytes`);
      return bytes;
    });
  }

  /** The body as JSON of bounded depth. */
  json(): Promise<unknown> {
    return this.bytes().then(parseJson);
  }
}
