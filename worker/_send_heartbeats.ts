import type { Logger } from "../commons/logger.ts";
import { isGone } from "./_callbacks.ts";
import { errorDetails } from "./_outcome.ts";
import { pause, within } from "./_waiting.ts";

const MAX_INTERVAL_MS = 15 * 60_000;

/** With each call limited to a third of the interval, this many quick retries still fit in the heartbeat timeout. */
const QUICK_RETRIES = 2;

/** Sends heartbeats, the first at once. Resolves to `"gone"` if the callback is, or else when `until` aborts. */
export async function sendHeartbeats(
  send: (signal: AbortSignal) => Promise<unknown>,
  timeoutSeconds: number,
  until: AbortSignal,
  logger: Logger,
): Promise<"gone" | undefined> {
  const interval = Math.min(timeoutSeconds * 1000 / 3, MAX_INTERVAL_MS);
  let failures = 0;
  while (!until.aborted) {
    try {
      await within(interval / 3, until, send);
      failures = 0;
    } catch (error) {
      if (until.aborted) return;
      if (isGone(error)) return "gone";
      // Even a denial can pass: credentials get refreshed, and a policy takes time to spread.
      logger.warn("heartbeat failed", { ...errorDetails(error), failures: ++failures });
    }
    const wait = failures > 0 && failures <= QUICK_RETRIES
      ? between(interval / 8, interval / 4)
      : interval - Math.min(between(1000, 2000), interval / 2);
    await pause(wait, until);
  }
}

function between(low: number, high: number): number {
  return low + Math.random() * (high - low);
}
