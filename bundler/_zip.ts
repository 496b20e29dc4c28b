import { strToU8, zipSync } from "fflate";
import type { Files } from "./_files.ts";

const UNIX = 3;
const FILE_644 = 0o100644;

/** A zip whose bytes depend only on `files`. */
export function zip(files: Files): Uint8Array {
  const entries = Object.entries(files).map(([name, text]) => [name, strToU8(text)]);
  // A zip holds local time, so a local date is the same in every time zone.
  return zipSync(Object.fromEntries(entries), { mtime: new Date(2000, 0, 1), os: UNIX, attrs: FILE_644 << 16 });
}
