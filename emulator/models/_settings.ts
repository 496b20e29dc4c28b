import * as v from "valibot";
import type { ModelSettings } from "./model_settings.ts";
import { MILLISECONDS, oneOf, whole } from "./scripts/_values.ts";
import { RULES } from "./validation/_validate.ts";

/** Each setting's schema, with its default. */
export const MODEL_SETTINGS: Record<keyof ModelSettings, v.GenericSchema> = {
  defaultText: v.optional(v.string(), "OK."),
  defaults: v.optional(oneOf(["plain", "mockingbird"]), "plain"),
  strict: v.optional(v.boolean(), false),
  chunkSize: v.optional(whole(1), 16),
  delayMsPerChunk: v.optional(MILLISECONDS, 0),
  audioTurnChunks: v.optional(whole(0), 0),
  embeddingMode: v.optional(oneOf(["sha256", "lexical"]), "sha256"),
  validation: v.optional(oneOf(["documented", "live", "off"]), "documented"),
  disabledRules: v.optional(v.array(oneOf(RULES.map(({ name }) => name))), []),
  validatePromptCaching: v.optional(v.boolean(), true),
  knownModels: v.optional(v.array(v.string()), []),
};
