import { validateHeaderName, validateHeaderValue } from "node:http";
import * as v from "valibot";
import { check, fields, InputError } from "../core/_check.ts";
import { DURATION, INSTANT } from "../core/_time.ts";
import type { FaultCatalog } from "./_catalog.ts";
import type { ActiveFault } from "./fault_rule.ts";

/** A checked rule that has yet to get its defaults and counters. */
export type ParsedRule = Partial<ActiveFault>;

const ACTIONS = ["status", "delay", "jitter", "timeout", "drop", "truncate", "effect"] as const;

function passes(test: (text: string) => unknown, message: string): v.GenericSchema<string> {
  return v.pipe(
    v.string(),
    v.check((text) => {
      try {
        test(text);
        return true;
      } catch {
        return false;
      }
    }, message),
  );
}

function whole(least: number, most = Number.MAX_SAFE_INTEGER): v.GenericSchema<number> {
  return v.pipe(v.number(), v.integer(), v.minValue(least), v.maxValue(most));
}

const HEADERS = v.record(
  v.pipe(passes(validateHeaderName, "is not a header name"), v.toLowerCase()),
  passes((value) => validateHeaderValue("x", value), "is not a header value"),
);

const RULE = fields(
  "rule field",
  v.partial(v.object({
    id: v.pipe(v.string(), v.regex(/^[\w.:-]{1,128}$/, "must be 1 to 128 letters, digits, _, ., : or -")),
    namespace: v.string(),
    operationId: v.string(),
    method: v.pipe(v.string(), v.toUpperCase()),
    path: v.string(),
    pathPrefix: v.string(),
    pathPattern: passes(RegExp, "is not a regular expression"),
    requestHeaders: HEADERS,
    query: v.record(v.string(), v.string()),
    requestBody: v.record(v.string(), v.unknown()),
    after: whole(0),
    every: whole(1),
    count: whole(1),
    rate: v.pipe(v.number(), v.minValue(0), v.maxValue(1)),
    from: INSTANT,
    until: INSTANT,
    status: whole(200, 599),
    body: v.unknown(),
    headers: HEADERS,
    delay: DURATION,
    jitter: DURATION,
    timeout: DURATION,
    drop: v.boolean(),
    truncate: whole(0),
    effect: v.string(),
    params: v.record(v.string(), v.unknown()),
    delayMs: DURATION,
    jitterMs: DURATION,
    timeoutMs: DURATION,
  })).entries,
);

/** Checks a user's rule. `root` names it in errors. */
export function parseRule(input: unknown, root: string, effects: FaultCatalog["effects"]): ParsedRule {
  const { delayMs, jitterMs, timeoutMs, ...given } = check(RULE, input, root);
  const all = { delay: delayMs, jitter: jitterMs, timeout: timeoutMs, ...withoutUndefined(given) };
  if (ACTIONS.every((action) => all[action] === undefined || all[action] === false)) {
    throw new InputError(`${root}: needs an action (one of ${ACTIONS.join(", ")})`);
  }
  if (all.effect !== undefined) {
    const effect = check(v.picklist(Object.keys(effects)), all.effect, `${root}.effect`);
    all.params = check(effects[effect]!, all.params ?? {}, `${root}.params`);
  }
  const { delay, jitter, timeout, ...rule } = all;
  return withoutUndefined({ ...rule, delayMs: delay, jitterMs: jitter, timeoutMs: timeout });
}

type Defined<T> = { [K in keyof T]?: Exclude<T[K], undefined> };

function withoutUndefined<T extends object>(object: T): Defined<T> {
  return Object.fromEntries(Object.entries(object).filter(([, value]) => value !== undefined)) as Defined<T>;
}
