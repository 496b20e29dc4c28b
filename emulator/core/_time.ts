import * as v from "valibot";
import type { Duration, Instant } from "./clock.ts";

const UNIT_MS: Record<string, number> = { ms: 1, s: 1e3, m: 6e4, h: 3.6e6, d: 8.64e7 };

/** The year 9999 ends here, and with it ISO 8601's plain form. */
export const MAX_TIME = 253_402_300_799_999;

function milliseconds(message: string): v.GenericSchema<number> {
  return v.pipe(v.number(message), v.minValue(0, message), v.maxValue(MAX_TIME, message));
}

/** A duration that has no unit. */
export const MILLISECONDS: v.GenericSchema<number> = milliseconds("must be a number of milliseconds from 0");

function durationToMs(value: unknown): unknown {
  const [, amount, unit = "ms"] = (typeof value === "string" && /^(\d+(?:\.\d+)?)(ms|s|m|h|d)?$/.exec(value)) || [];
  return amount === undefined ? value : Number(amount) * UNIT_MS[unit]!;
}

function instantToMs(value: unknown): unknown {
  if (value instanceof Date) return value.getTime();
  const [date, day] = (typeof value === "string" && /^\d{4}-\d\d-(\d\d)/.exec(value)) || [];
  // `Date` takes February 31 for a day in March.
  return date && new Date(date).getUTCDate() === Number(day) ? Date.parse(value as string) : value;
}

/** Reads a duration as milliseconds. */
export const DURATION: v.GenericSchema<Duration, number> = v.pipe(
  v.custom<Duration>(() => true),
  v.transform((value) => durationToMs(value) as number),
  milliseconds('must be milliseconds, or a number with ms, s, m, h or d, such as "90s"'),
);

/** Reads a moment as epoch milliseconds. */
export const INSTANT: v.GenericSchema<Instant, number> = v.pipe(
  v.custom<Instant>(() => true),
  v.transform((value) => instantToMs(value) as number),
  milliseconds("must be epoch milliseconds or an ISO 8601 time, from 1970 to 9999"),
);
