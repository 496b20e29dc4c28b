import { shorten } from "../commons/_cut.ts";
import { messageOf } from "../commons/_message_of.ts";

const MAX_QUOTED = 256;

/** The original type and message behind the error of a failed step or callback. */
export function causeOf(error: unknown): { type: string; message: string } {
  const cause = error instanceof Error && error.cause instanceof Error ? error.cause : error;
  return { type: cause instanceof Error ? cause.name : "Error", message: messageOf(error) };
}

/** The start of an agent's text, for an error message. */
export function excerpt(text: string): string {
  return shorten(text, MAX_QUOTED, "...") || "(empty)";
}
