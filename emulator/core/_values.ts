import * as v from "valibot";
import { fields } from "./_check.ts";

// Valibot's own messages quote the value, and refusals go into the journal.
export const TEXT: v.GenericSchema<string> = v.string("must be a string");
export const SOME_TEXT: v.GenericSchema<string> = v.pipe(TEXT, v.nonEmpty("must not be empty"));
export const FLAG: v.GenericSchema<boolean> = v.boolean("must be true or false");
export const VARIABLES: v.GenericSchema<Record<string, string>> = v.record(TEXT, TEXT, "must be an object");

export function whole(least: number, most?: number): v.GenericSchema<number> {
  const message = `must be a whole number from ${least}${most === undefined ? "" : ` to ${most}`}`;
  return v.pipe(
    v.number(message),
    v.safeInteger(message),
    v.minValue(least, message),
    v.maxValue(most ?? Infinity, message),
  );
}

export function oneOf<const T extends string>(values: readonly T[]): v.GenericSchema<T> {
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

/** An object with these fields. Others are dropped, as a service drops them. */
export function object<T extends v.ObjectEntries>(entries: T): v.ObjectSchema<T, v.ErrorMessage<v.ObjectIssue>> {
  return v.object(entries, ({ expected }) => expected === "Object" ? "must be an object" : "is required");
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
