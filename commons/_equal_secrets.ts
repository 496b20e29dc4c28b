import { createHash, timingSafeEqual } from "node:crypto";

/** Compares two secrets in a time that tells nothing of where they differ. */
export function equalSecrets(given: string, expected: string): boolean {
  return timingSafeEqual(createHash("sha256").update(given).digest(), createHash("sha256").update(expected).digest());
}
