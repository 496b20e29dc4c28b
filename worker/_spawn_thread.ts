import { Worker } from "node:worker_threads";
import type {} from "./_thread.ts";

/** Starts the thread that runs the handler module at `moduleUrl`. */
export function spawnThread(moduleUrl: string): Worker {
  // A bundler turns this file into JavaScript, and renames nothing in it.
  const entry = import.meta.resolve(import.meta.url.endsWith(".ts") ? "./_thread.ts" : "./_thread.js");
  // Deno starts no thread from a remote URL, which is what a JSR package has. A data URL may import one.
  const url = `data:text/javascript,${encodeURIComponent(`import ${JSON.stringify(entry)};`)}`;
  return new Worker(new URL(entry.startsWith("file:") ? entry : url), { workerData: moduleUrl });
}
