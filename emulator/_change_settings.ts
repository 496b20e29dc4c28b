import * as v from "valibot";
import { isRecord } from "../commons/_is_record.ts";
import { SESSION_SETTINGS } from "./agentcore/_service.ts";
import { InputError } from "./core/_check.ts";
import { FLAG } from "./core/_values.ts";
import { MODEL_SETTINGS } from "./models/_service.ts";
import type { Settings } from "./settings.ts";

/** Each setting's schema, which also gives its default. */
const SETTINGS: Record<keyof Settings, v.GenericSchema> = {
  ...MODEL_SETTINGS,
  ...SESSION_SETTINGS,
  captureBodies: v.optional(FLAG, false),
};

/** `current`, or else the defaults, with a user's changes. */
export function changeSettings(current: Settings | undefined, changes: unknown = {}): Settings {
  if (!isRecord(changes)) throw new InputError("settings: must be an object");
  const unknown = Object.keys(changes).find((key) => !Object.hasOwn(SETTINGS, key));
  if (unknown !== undefined) throw new InputError(`unknown setting ${unknown}`);

  const entries = Object.entries(SETTINGS).map(([key, schema]) => {
    if (current && changes[key] === undefined) return [key, current[key as keyof Settings]];
    const { success, output, issues } = v.safeParse(schema, changes[key]);
    if (!success) throw new InputError(`bad value for ${key}: ${issues[0].message}`);
    return [key, output];
  });
  return Object.fromEntries(entries);
}
