import type { StandardSchemaV1 } from "@standard-schema/spec";

interface ZodSchema extends StandardSchemaV1 {
  safeParseAsync?(value: unknown): Promise<{ data?: unknown; error?: StandardSchemaV1.FailureResult }>;
}

/** Checks a value against a user's schema. */
export async function validate(schema: ZodSchema, value: unknown): Promise<StandardSchemaV1.Result<unknown>> {
  if (schema["~standard"].vendor !== "zod" || !schema.safeParseAsync) return schema["~standard"].validate(value);
  // zod's standard `validate` starts an async refinement twice, and a rejection of the first ends the process.
  const { data, error } = await schema.safeParseAsync(value);
  return error ?? { value: data };
}
