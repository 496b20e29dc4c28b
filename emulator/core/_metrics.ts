import type { Recorded } from "./_journal.ts";
import type { Metrics } from "./journal_entry.ts";

const MAX_UNMATCHED = 100;

/** Metrics before any request. */
export function noMetrics(): Metrics {
  return { requests: 0, byOperation: {}, unmatched: [], faults: 0, totalDurationMs: 0 };
}

/** Adds one request to `metrics`. */
export function count(metrics: Metrics, { operationId, status, method, path, faultId, durationMs }: Recorded): void {
  metrics.requests++;
  metrics.totalDurationMs += durationMs;
  if (faultId) metrics.faults++;
  if (operationId) countOperation(metrics, `${operationId} ${status}`, 1);
  else countUnmatched(metrics, { method, path, count: 1 });
}

/** The sum of several namespaces' metrics, as a new object. */
export function sumMetrics(parts: readonly Metrics[]): Metrics {
  const sum = noMetrics();
  for (const part of parts) {
    sum.requests += part.requests;
    sum.totalDurationMs += part.totalDurationMs;
    sum.faults += part.faults;
    for (const [key, calls] of Object.entries(part.byOperation)) countOperation(sum, key, calls);
    for (const unmatched of part.unmatched) countUnmatched(sum, { ...unmatched });
  }
  return sum;
}

function countOperation({ byOperation }: Metrics, key: string, calls: number): void {
  byOperation[key] = (byOperation[key] ?? 0) + calls;
}

function countUnmatched({ unmatched }: Metrics, added: Metrics["unmatched"][number]): void {
  const known = unmatched.find(({ method, path }) => method === added.method && path === added.path);
  if (known) known.count += added.count;
  else if (unmatched.length < MAX_UNMATCHED) unmatched.push(added);
}
