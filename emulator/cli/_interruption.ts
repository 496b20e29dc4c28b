import { once } from "node:events";
import process from "node:process";

const SIGNALS = ["SIGINT", "SIGTERM"] as const;

/** Runs `body` with a signal that aborts on Ctrl-C or SIGTERM. */
export async function interruptible<T>(body: (signal: AbortSignal) => Promise<T>): Promise<T> {
  const controller = new AbortController();
  const stop = (): void => controller.abort();
  // The listeners stay during the clean-up, since npx and deno task pass on a signal that the terminal has sent too.
  for (const name of SIGNALS) process.on(name, stop);
  try {
    return await body(controller.signal);
  } finally {
    for (const name of SIGNALS) process.off(name, stop);
  }
}

/** Resolves once `signal` has aborted. */
export async function aborted(signal: AbortSignal): Promise<void> {
  if (!signal.aborted) await once(signal, "abort");
}
