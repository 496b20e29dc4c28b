import { parseJson } from "./_parse_json.ts";
import type { JournalEntry, JournalQuery } from "./journal_entry.ts";

/** How many requests a namespace remembers. */
export const JOURNAL_SIZE = 1000;
const MAX_CAPTURED_BYTES = 64 * 1024 * 1024;

/** An entry as it is kept. Its time and body are formatted only for a reader. */
export interface Recorded extends Omit<JournalEntry, "at" | "request"> {
  at: number;
  body?: Uint8Array | undefined;
}

/** A namespace's latest requests. */
export class Journal {
  #entries: Recorded[] = [];
  #capturedBytes = 0;

  add(entry: Recorded): void {
    this.#entries.push(entry);
    this.#capturedBytes += entry.body?.length ?? 0;
    while (this.#entries.length > JOURNAL_SIZE || this.#capturedBytes > MAX_CAPTURED_BYTES) {
      this.#capturedBytes -= this.#entries.shift()!.body?.length ?? 0;
    }
  }

  /** Oldest first. */
  list({ since = -Infinity, limit = Infinity, ...equal }: JournalQuery = {}): JournalEntry[] {
    const wanted = Object.entries(equal).filter(([, value]) => value !== undefined);
    const found = this.#entries.filter((entry) =>
      entry.at >= since && wanted.every(([key, value]) => entry[key as keyof Recorded] === value)
    );
    return found.slice(Math.max(0, found.length - limit)).map(({ body, ids, ...entry }) => ({
      ...entry,
      at: new Date(entry.at).toISOString(),
      ...(ids && Object.keys(ids).length > 0 && { ids: { ...ids } }),
      ...(body && body.length > 0 && { request: readable(body) }),
    }));
  }

  clear(): void {
    this.#entries = [];
    this.#capturedBytes = 0;
  }
}

function readable(body: Uint8Array): unknown {
  try {
    return parseJson(body);
  } catch {
    return new TextDecoder().decode(body);
  }
}
