import process from "node:process";
import { setTimeout } from "node:timers";

/**
 * A change of V8's flags voids the cached code of Node's modules, so a client that is waiting gets its answer first.
 * No load can grow the heap much in so short a time.
 */
const DELAY_MS = 100;

/**
 * Keeps Node's young generation at its size. Journal and log entries outlive a collection, which makes V8 grow it to
 * 128 MB under load, for a live heap of 15 MB. Only the program does this: a library must leave its process alone.
 */
export function limitHeap(): void {
  if (process.versions.deno || process.versions.bun) return;
  setTimeout(async () => (await import("node:v8")).setFlagsFromString("--semi-space-growth-factor=1"), DELAY_MS)
    .unref();
}
