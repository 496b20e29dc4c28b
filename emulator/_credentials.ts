import { ACCESS_KEY_PREFIX } from "./_environment.ts";
import { InputError } from "./core/_check.ts";
import type { Incoming } from "./core/_incoming.ts";
import { assertNamespaceName } from "./core/_namespace_name.ts";

const MAX_CREDENTIALS = 10_000;

/** Which access key IDs select which namespace. */
export class Credentials {
  readonly #namespaces = new Map<string, string>();

  /** Maps all of the keys, or none. */
  map(pairs: readonly (readonly [key: string, namespace: string])[]): void {
    for (const [, namespace] of pairs) assertNamespaceName(namespace);
    if (new Set([...this.#namespaces.keys(), ...pairs.map(([key]) => key)]).size > MAX_CREDENTIALS) {
      throw new InputError(`The emulator maps at most ${MAX_CREDENTIALS} credentials`);
    }
    for (const [key, namespace] of pairs) this.#namespaces.set(key, namespace);
  }

  /** Forgets one key, or all. */
  unmap(key?: string): void {
    if (key === undefined) this.#namespaces.clear();
    else this.#namespaces.delete(key);
  }

  /** The mappings, sorted, with the keys masked. */
  list(): { credential: string; namespace: string }[] {
    return [...this.#namespaces.keys()].sort().map((key) => ({
      credential: key.length > 8 ? `${key.slice(0, 6)}…${key.slice(-2)}` : `${key.slice(0, 2)}…`,
      namespace: this.#namespaces.get(key)!,
    }));
  }

  /** The namespace that a request's SigV4 access key selects. The signature is not checked. */
  namespaceOf(request: Incoming, search: string): string | undefined {
    const key = request.headers.get("authorization")?.match(/Credential=([^/,\s]+)/)?.[1] ??
      (search ? new URLSearchParams(search).get("X-Amz-Credential")?.split("/")[0] : undefined);
    if (key === undefined) return undefined;
    return this.#namespaces.get(key) ??
      (key.startsWith(ACCESS_KEY_PREFIX) ? key.slice(ACCESS_KEY_PREFIX.length) : undefined);
  }
}
