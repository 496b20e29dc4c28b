import * as v from "valibot";
import { isRecord } from "../../commons/_is_record.ts";

/** A mistake in what the user gave the emulator: an option, a script, a setting or an admin body. */
export class InputError extends Error {
  override readonly name = "InputError";
  /** The status with which an admin route reports it. */
  readonly status: number;

  constructor(message: string, status = 400) {
    super(message);
    this.status = status;
  }
}

/** Parses `value`, or throws an `InputError` such as `scripts[0].turns: must not be empty`, where `root` is `scripts`. */
export function check<T>(schema: v.GenericSchema<unknown, T>, value: unknown, root: string): T {
  const result = v.safeParse(schema, value, { abortEarly: true });
  if (result.success) return result.output;
  const [issue] = result.issues;
  const path = (issue.path ?? []).map(({ key }) => typeof key === "number" ? `[${key}]` : `.${key}`).join("");
  throw new InputError(`${(root + path).replace(/^\./, "") || "body"}: ${issue.message}`);
}

type Fields<T extends v.ObjectEntries> = v.StrictObjectSchema<T, undefined>;

/** An object with just these fields. Any other is an "unknown `noun`", and the message lists the known ones. */
export function fields<T extends v.ObjectEntries>(
  noun: string,
  entries: T,
): v.GenericSchema<unknown, v.InferOutput<Fields<T>>> {
  const unknown = `unknown ${noun} (one of ${Object.keys(entries).join(", ")})`;
  return v.pipe(
    v.custom<v.InferInput<Fields<T>>>(isRecord, "must be an object"),
    v.strictObject(entries, ({ expected }) => expected === "never" ? unknown : "is required"),
  );
}
