import { isRecord } from "../../commons/_is_record.ts";
import { InputError } from "../core/_check.ts";
import { assertNamespaceName } from "../core/_namespace_name.ts";
import { seededRandom } from "../core/_random.ts";
import { type Known, type ParsedRule, parseRule } from "./_parse_rule.ts";
import type { ActiveFault } from "./fault_rule.ts";

const MAX_RULES = 10_000;

/** A rule with the source of its chance. */
export interface Armed {
  rule: ActiveFault;
  random(): number;
}

/** The fault rules of all namespaces. They share one list, so that rules for `"*"` keep their place in the order. */
export class Faults {
  readonly catalog: Known;
  readonly #seed: number;
  #armed: Armed[] = [];

  constructor(catalog: Known, seed: number) {
    this.catalog = catalog;
    this.#seed = seed;
  }

  /** The rules that bear on a namespace, in order. `"*"` gives all. */
  armed(namespace: string): Armed[] {
    return this.#armed.filter(({ rule }) =>
      namespace === "*" || rule.namespace === namespace || rule.namespace === "*"
    );
  }

  list(namespace: string): ActiveFault[] {
    return this.armed(namespace).map(({ rule }) => structuredClone(rule));
  }

  add(namespace: string, rule: unknown): ActiveFault {
    return this.#store(namespace, [parseRule(rule, "rule", this.catalog)], this.#armed)[0]!;
  }

  /** Replaces the namespace's own rules. They may come from `list()`, and count from the start. */
  replace(namespace: string, rules: readonly unknown[]): void {
    const parsed = rules.map((rule, index) => parseRule(asGiven(rule), `faults[${index}]`, this.catalog));
    this.#store(namespace, parsed, this.#armed.filter(({ rule }) => rule.namespace !== namespace));
  }

  applyPreset(namespace: string, name: string, overrides: { id?: unknown; params?: unknown } = {}): ActiveFault[] {
    const { presets } = this.catalog;
    if (!Object.hasOwn(presets, name)) {
      throw new InputError(`unknown preset ${JSON.stringify(name)} (one of ${Object.keys(presets).join(", ")})`, 404);
    }
    const rules = presets[name]!.rules.map((rule, index) => {
      const id = `${overrides.id ?? name}_${index + 1}`;
      const params = isRecord(overrides.params) && { params: { ...rule.params, ...overrides.params } };
      return { ...parseRule({ ...rule, ...overrides, ...params, id }, name, this.catalog), fromPreset: name };
    });
    return this.#store(namespace, rules, this.#armed);
  }

  /** Removes one rule that bears on the namespace, or without `id` all its own rules. Returns how many went. */
  remove(namespace: string, id?: string): number {
    const removed = new Set(
      this.armed(namespace).filter(({ rule }) =>
        id === undefined ? namespace === "*" || rule.namespace === namespace : rule.id === id
      ),
    );
    this.#armed = this.#armed.filter((armed) => !removed.has(armed));
    return removed.size;
  }

  /** Changes the list only when every rule can be stored. */
  #store(home: string, rules: readonly ParsedRule[], kept: readonly Armed[]): ActiveFault[] {
    if (kept.length + rules.length > MAX_RULES) throw new InputError(`The emulator holds at most ${MAX_RULES} rules`);
    let armed = [...kept];
    const stored = rules.map((parsed) => {
      const namespace = parsed.namespace ?? home;
      if (namespace !== "*") assertNamespaceName(namespace);
      const id = parsed.id ?? freeId(armed, namespace);
      const rule = { ...parsed, id, namespace, seen: 0, hits: 0, remaining: parsed.count ?? null };
      armed = armed.filter(({ rule }) => rule.id !== id || rule.namespace !== namespace);
      armed.push({ rule, random: seededRandom(`${this.#seed} ${id}`) });
      return structuredClone(rule);
    });
    this.#armed = armed;
    return stored;
  }
}

/** A rule without the fields that `list()` adds. */
function asGiven(rule: unknown): unknown {
  if (!isRecord(rule)) return rule;
  const { seen: _seen, hits: _hits, remaining: _remaining, fromPreset: _fromPreset, ...given } = rule;
  return given;
}

function freeId(armed: readonly Armed[], namespace: string): string {
  const visible = armed.filter(({ rule }) => namespace === "*" || [namespace, "*"].includes(rule.namespace));
  const taken = new Set(visible.map(({ rule }) => rule.id));
  let number = 1;
  while (taken.has(`fault_${number}`)) number++;
  return `fault_${number}`;
}
