import type { Logger } from "../commons/logger.ts";
import { isGone } from "./_callbacks.ts";
import { errorDetails } from "./_outcome.ts";
import { pause, within } from "./_waiting.ts";

/** The time that one call to Lambda, or the making of its client, may take. */
export const ATTEMPT_MS = 30_000;

const RETRY_DELAYS_MS = [1000, 2000, 4000, 8000];
const PASSING_STATUSES = [408, 409, 429];
/** Throttling, clock skew and stale credentials, which all can come with a status that looks final. */
const PASSING_NAMES =
  /Throttl|TooManyRequests|RequestLimitExceeded|ExpiredToken|Request(Expired|TimeTooSkewed|InTheFuture)|InvalidSignature|SignatureDoesNotMatch/;

interface SdkError {
  name?: string;
  $retryable?: unknown;
  $metadata?: { httpStatusCode?: number; attempts?: number; clockSkewCorrected?: boolean };
}

/** Calls `send` until Lambda has the outcome, cannot take it, or `signal` aborts. It never rejects. */
export async function reportOutcome(
  send: (signal: AbortSignal) => Promise<unknown>,
  signal: AbortSignal,
  logger: Logger,
): Promise<void> {
  let mayHaveArrived = false;
  for (let attempt = 1;; attempt++) {
    try {
      await within(ATTEMPT_MS, signal, send);
      return logger.debug("outcome reported", { attempt });
    } catch (thrown) {
      const error: SdkError = Object(thrown);
      const details = { ...errorDetails(thrown), attempt };
      // The client's own retries hide how the earlier tries ended.
      mayHaveArrived ||= (error.$metadata?.attempts ?? 1) > 1;
      if (isGone(error) && mayHaveArrived) {
        return logger.warn("callback already closed, probably by an earlier attempt", details);
      }

      const delay = RETRY_DELAYS_MS[attempt - 1];
      if (delay === undefined || signal.aborted || !mayPass(error)) {
        return logger.error("outcome not reported", details);
      }
      mayHaveArrived ||= (error.$metadata?.httpStatusCode ?? 500) >= 500;
      logger.warn("report failed, retrying", { ...details, delayMs: delay });
      await pause(delay, signal);
    }
  }
}

function mayPass(error: SdkError): boolean {
  if (isGone(error)) return false;
  const { httpStatusCode: status, clockSkewCorrected } = error.$metadata ?? {};
  if (status === undefined || status >= 500 || PASSING_STATUSES.includes(status)) return true;
  return Boolean(error.$retryable || clockSkewCorrected) || PASSING_NAMES.test(String(error.name));
}
