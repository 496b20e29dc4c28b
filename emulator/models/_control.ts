import type { Models } from "./_models.ts";
import type { ModelControl } from "./model_control.ts";
import { parseScripts } from "./scripts/_parse_scripts.ts";

/** The public controls of whichever models `models` gives at the time. */
export function modelControl(models: () => Models): ModelControl {
  return {
    scripts: () => models().scripts.list(),
    putScripts(scripts, replace = true) {
      models().scripts.put(parseScripts(scripts), replace);
      return models().scripts.list();
    },
    removeScripts: (id) => models().scripts.remove(id),
    stats: () => models().stats.read(),
    assertScriptsUsed(): void {
      const unused = models().scripts.unused().map((id) => JSON.stringify(id));
      if (unused.length === 0) return;
      const { lastMiss } = models();
      const hint = lastMiss ? `; at the last unscripted call, ${lastMiss}` : "";
      throw new Error(`Not every script was used: no call reached ${unused.join(", ")}${hint}`);
    },
  };
}
