import * as v from "valibot";
import { isRecord } from "../../../commons/_is_record.ts";
import { fields } from "../../core/_check.ts";
import { MAX_TIME } from "../../core/_time.ts";

export const TEXT: v.GenericSchema<string> = v.string("must be a string");
export const NAME: v.GenericSchema<string> = v.pipe(TEXT, v.nonEmpty("must not be empty"));
export const FLAG: v.GenericSchema<boolean> = v.boolean("must be true or false");

const NOT_MILLISECONDS = "must be a number of milliseconds from 0";

export const MILLISECONDS: v.GenericSchema<number> = v.pipe(
  v.number(NOT_MILLISECONDS),
  v.minValue(0, NOT_MILLISECONDS),
  v.maxValue(MAX_TIME, NOT_MILLISECONDS),
);

export function whole(least: number): v.GenericSchema<number> {
  const message = `must be a whole number from ${least}`;
  return v.pipe(v.number(message), v.safeInteger(message), v.minValue(least, message));
}

export function oneOf(values: readonly string[]): v.GenericSchema<string> {
  return v.picklist(values, `must be one of ${values.join(", ")}`);
}

export function listOf(item: v.GenericSchema): v.GenericSchema<unknown[]> {
  return v.array(item, "must be an array");
}

export function nonEmptyListOf(item: v.GenericSchema): v.GenericSchema<unknown[]> {
  return v.pipe(listOf(item), v.minLength(1, "must not be empty"));
}

/** `yes` for the values that pass `test`, and `no` for the rest. Unlike a union, it keeps the path of a mistake. */
export function either(test: (value: unknown) => boolean, yes: v.GenericSchema, no: v.GenericSchema): v.GenericSchema {
  return v.lazy((value) => test(value) ? yes : no);
}

export function orFunction(schema: v.GenericSchema): v.GenericSchema {
  return either((value) => typeof value === "function", v.any(), schema);
}

/** An object with any of these fields, and no other. */
export function optionalFields(noun: string, entries: v.ObjectEntries): v.GenericSchema {
  return fields(noun, v.partial(v.object(entries)).entries);
}

/** A copy of any value that JSON can hold. */
export const JSON_VALUE: v.GenericSchema = v.pipe(
  v.unknown(),
  v.stringifyJson(undefined, "must be a JSON value"),
  v.parseJson(),
);

function compiles({ regex = "", flags }: { regex?: string | undefined; flags?: string | undefined }): boolean {
  try {
    return Boolean(new RegExp(regex, flags));
  } catch {
    return false;
  }
}

const TEXT_MATCHER = v.pipe(
  fields("text match field", { contains: v.optional(TEXT), regex: v.optional(TEXT), flags: v.optional(TEXT) }),
  v.forward(v.check((matcher) => compiles({ flags: matcher.flags }), "must be flags, such as i or ms"), ["flags"]),
  v.forward(v.check((matcher) => compiles(matcher), "must be a regular expression"), ["regex"]),
);

/** A `RegExp` is stored in the form that JSON can hold. */
export const TEXT_MATCH: v.GenericSchema = v.pipe(
  v.unknown(),
  v.transform((value) => value instanceof RegExp ? { regex: value.source, flags: value.flags } : value),
  either(isRecord, TEXT_MATCHER, v.string("must be a string, or an object with contains or regex")),
);
