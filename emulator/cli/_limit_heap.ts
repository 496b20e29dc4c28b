import process from "node:process";
import { setTimeout } from "node:timers";

/**
 * A change of V8's flags voids the cached code of Node's modules, so a client that is waiting gets its answer first.
 * No load can grow the heap much in so short a time.
 */
const DELAY_MS = 100;

/** The young generation keeps its size, and the old one is collected when it has grown by half. */
const FLAGS = "--semi-space-growth-factor=1 --heap-growing-percent=50";

/**
 * Keeps Node's memory flat. Journal and log entries outlive a collection, so under load V8 would take 100 MB more for
 * a live heap of 15 MB. Only the program does this: a library must leave its process alone.
 */
export function limitHeap(): void {
  if (process.versions.deno || process.versions.bun) return;
  setTimeout(async () => (await import("node:v8")).setFlagsFromString(FLAGS), DELAY_MS).unref();
}
