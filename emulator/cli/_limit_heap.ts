import process from "node:process";
import { setTimeout } from "node:timers";

/** By then start-up is over, and a change of V8's flags no longer costs it the cached code of Node's modules. */
const DELAY_MS = 1000;

/**
 * Keeps Node's young generation at its size. Journal and log entries outlive a collection, which makes V8 grow it to
 * 128 MB under load, for a live heap of 15 MB. Only the program does this: a library must leave its process alone.
 */
export function limitHeap(): void {
  if (process.versions.deno || process.versions.bun) return;
  setTimeout(async () => (await import("node:v8")).setFlagsFromString("--semi-space-growth-factor=1"), DELAY_MS)
    .unref();
}
