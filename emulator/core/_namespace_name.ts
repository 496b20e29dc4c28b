import { InputError } from "./_check.ts";

/** The namespace of a call that chooses none. */
export const DEFAULT_NAMESPACE = "default";

/** Throws unless `name` can name a namespace. */
export function assertNamespaceName(name: string): void {
  if (typeof name === "string" && /^[\w.-]{1,64}$/.test(name)) return;
  throw new InputError(`Cannot use namespace ${JSON.stringify(name)}: a name is 1 to 64 letters, digits, _, . or -`);
}
