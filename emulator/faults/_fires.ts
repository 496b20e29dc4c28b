import { isDeepStrictEqual } from "node:util";
import type { Exchange } from "../core/_exchange.ts";
import type { Armed } from "./_faults.ts";
import type { ActiveFault } from "./fault_rule.ts";

/** Whether a request is one that a rule is about. */
export async function matches(rule: ActiveFault, operation: string, exchange: Exchange): Promise<boolean> {
  const { path, request } = exchange;
  const inHead = (rule.operationId ?? operation) === operation &&
    (rule.method ?? request.method) === request.method &&
    (rule.path ?? path) === path &&
    path.startsWith(rule.pathPrefix ?? "") &&
    new RegExp(rule.pathPattern ?? "").test(path) &&
    holds(rule.requestHeaders, (name) => request.headers.get(name) ?? undefined) &&
    holds(rule.query, (name) => exchange.query.get(name) ?? undefined);
  if (!inHead || !rule.requestBody) return inHead;

  if (exchange.duplex) return false;
  const body = await exchange.json().catch(() => undefined);
  return holds(rule.requestBody, (dotted) => dotted.split(".").reduce(child, body));
}

function holds(wanted: Record<string, unknown> = {}, read: (key: string) => unknown): boolean {
  return Object.entries(wanted).every(([key, value]) =>
    value === "*" ? read(key) !== undefined : isDeepStrictEqual(read(key), value)
  );
}

function child(parent: unknown, key: string): unknown {
  return typeof parent === "object" && parent && Object.hasOwn(parent, key) ? Reflect.get(parent, key) : undefined;
}

/** Counts a matching request against a rule's schedule, and says whether the rule fires on it. */
export function fires({ rule, random }: Armed, now: number): boolean {
  if (now < (rule.from ?? -Infinity) || now >= (rule.until ?? Infinity)) return false;
  const nth = ++rule.seen - (rule.after ?? 0);
  if (nth < 1 || nth % (rule.every ?? 1) !== 0 || rule.remaining === 0) return false;
  if (rule.rate !== undefined && random() >= rule.rate) return false;
  rule.hits++;
  if (rule.remaining !== null) rule.remaining--;
  return true;
}
