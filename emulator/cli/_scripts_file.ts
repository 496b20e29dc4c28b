import { unwatchFile, watchFile } from "node:fs";
import { access } from "node:fs/promises";
import { pathToFileURL } from "node:url";
import { messageOf } from "../../commons/_message_of.ts";
import { scriptsIn } from "../models/_service.ts";
import type { Script } from "../models/mod.ts";
import { readJson } from "./_read_json.ts";

const POLL_MS = 200;

/** Loads and checks a scripts file. A module is loaded anew for each `revision`; what it imports is not. */
export async function loadScripts(file: string, revision = 0): Promise<Script[]> {
  try {
    if (!/\.[cm]?[jt]s$/i.test(file)) return scriptsIn(await readJson(file));
    await access(file);
    const exports = await import(`${pathToFileURL(file).href}?revision=${revision}`);
    const document = exports.default ?? exports.scripts;
    if (document === undefined) throw new Error('it has neither a default export nor one named "scripts"');
    return scriptsIn(document);
  } catch (cause) {
    throw new Error(`Cannot load scripts from "${file}": ${messageOf(cause)}`, { cause });
  }
}

/** Loads the file after each change. Returns the function that stops it. */
export function watchScripts(
  file: string,
  onLoad: (scripts: Script[]) => void,
  onError: (error: unknown) => void,
): () => void {
  let revision = 0;
  let loading = Promise.resolve();
  // Polling follows the name, where a watcher would lose a file that an editor saves by renaming.
  watchFile(file, { interval: POLL_MS }, () => {
    loading = loading.then(() => loadScripts(file, ++revision)).then(onLoad).catch(onError);
  });
  return () => unwatchFile(file);
}
