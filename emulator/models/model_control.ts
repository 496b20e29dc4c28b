import type { Script } from "./script.ts";

/** What the models start with. */
export interface ModelOptions {
  /** The scripts of every new or reset namespace. */
  scripts?: readonly Script[] | undefined;
}

/** Counts of the model calls that passed validation. */
export interface ModelStats {
  /** How many there were. */
  calls: number;
  /** How many a script answered. */
  scripted: number;
  /** How many no script answered. */
  unscripted: number;
  /** The scripted ones, by script ID. */
  byScript: Record<string, number>;
  /** The unscripted ones, by the kind of default answer, such as `chat` or `structured`. */
  byFallback: Record<string, number>;
  /** All of them, by operation. */
  byOperation: Record<string, number>;
}

/** The controls of a namespace's models. */
export interface ModelControl {
  /** The scripts, in the order in which they are tried. */
  scripts(): Script[];
  /** Replaces the scripts or, when `replace` is `false`, adds to their end. Returns them all. */
  putScripts(scripts: readonly Script[], replace?: boolean): Script[];
  /** Removes one script, or all. Returns how many went. */
  removeScripts(id?: string): number;
  /** Counts of scripted and unscripted calls. */
  stats(): ModelStats;
  /** Throws an error that names each script that has answered no call. */
  assertScriptsUsed(): void;
}
