import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import process from "node:process";
import { type Browser, chromium } from "playwright-core";

/** These keep Chromium itself off the network. */
const QUIET = [
  "--disable-background-networking",
  "--disable-component-update",
  "--disable-sync",
  "--disable-quic",
  "--no-first-run",
];

/** Starts the browser that `CHROMIUM` names, or else `chromium` on the `PATH`. */
export function launchChromium(...args: string[]): Promise<Browser> {
  const { CHROMIUM, PATH = "" } = process.env;
  const executablePath = CHROMIUM || PATH.split(delimiter).map((folder) => join(folder, "chromium")).find(existsSync);
  if (!executablePath) throw new Error('Cannot find "chromium" on the PATH: install it, or set CHROMIUM to its path');
  return chromium.launch({ executablePath, args: [...QUIET, ...args] });
}
