import { once } from "node:events";
import process from "node:process";

const SIGNALS = ["SIGINT", "SIGTERM"] as const;

/** Runs `body` with a signal that aborts on Ctrl-C or SIGTERM. A second one ends the process as usual. */
export async function interruptible<T>(body: (signal: AbortSignal) => Promise<T>): Promise<T> {
  const controller = new AbortController();
  function stop(): void {
    for (const name of SIGNALS) process.off(name, stop);
    controller.abort();
  }
  for (const name of SIGNALS) process.on(name, stop);
  try {
    return await body(controller.signal);
  } finally {
    stop();
  }
}

/** Resolves once `signal` has aborted. */
export async function aborted(signal: AbortSignal): Promise<void> {
  if (!signal.aborted) await once(signal, "abort");
}
