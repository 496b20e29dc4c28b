import type { RetryDecision } from "@aws/durable-execution-sdk-js";

const MAX_ATTEMPTS = 5;

const TRANSIENT_NAMES = new Set([
  "ConflictException",
  "InternalServerException",
  "RequestTimeout",
  "RequestTimeoutException",
  "ServiceException",
  "ServiceUnavailableException",
  "ThrottlingException",
  "TimeoutError",
  "TooManyRequestsException",
]);

const TRANSIENT_CODES = new Set<unknown>([
  "EAI_AGAIN",
  "ECONNREFUSED",
  "ECONNRESET",
  "EHOSTUNREACH",
  "ENETUNREACH",
  "ENOTFOUND",
  "EPIPE",
  "ETIMEDOUT",
]);

/** The default retry strategy: five attempts, 2, 4, 8 and 16 s apart, for failures that may pass. */
export function retryTransient(
  error: Error & { $retryable?: unknown; code?: unknown },
  attempt: number,
): RetryDecision {
  const transient = Boolean(error.$retryable) || TRANSIENT_NAMES.has(error.name) || TRANSIENT_CODES.has(error.code);
  return transient && attempt < MAX_ATTEMPTS
    ? { shouldRetry: true, delay: { seconds: 2 ** attempt } }
    : { shouldRetry: false };
}
