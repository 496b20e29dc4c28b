import * as v from "valibot";
import { MILLISECONDS } from "../core/_time.ts";
import { FLAG, listOf, oneOf, TEXT, whole } from "../core/_values.ts";
import type { ModelSettings } from "./model_settings.ts";
import { RULES } from "./validation/_validate.ts";

/** The values of the settings that are flags too. */
export const CHOICES = { defaults: ["plain", "mockingbird"], validation: ["documented", "live", "off"] } as const;

/** Each setting's schema, with its default. */
export const MODEL_SETTINGS: Record<keyof ModelSettings, v.GenericSchema> = {
  defaultText: v.optional(TEXT, "OK."),
  defaults: v.optional(oneOf(CHOICES.defaults), "plain"),
  strict: v.optional(FLAG, false),
  chunkSize: v.optional(whole(1), 16),
  delayMsPerChunk: v.optional(MILLISECONDS, 0),
  audioTurnChunks: v.optional(whole(0), 0),
  embeddingMode: v.optional(oneOf(["sha256", "lexical"]), "sha256"),
  validation: v.optional(oneOf(CHOICES.validation), "documented"),
  disabledRules: v.optional(listOf(oneOf(RULES.map(({ name }) => name))), []),
  validatePromptCaching: v.optional(FLAG, true),
  knownModels: v.optional(listOf(TEXT), []),
};
