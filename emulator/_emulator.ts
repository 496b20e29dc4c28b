import * as v from "valibot";
import { Credentials } from "./_credentials.ts";
import { NamespaceState } from "./_namespace_state.ts";
import { FAULT_CATALOG } from "./_services.ts";
import { check, InputError } from "./core/_check.ts";
import { assertNamespaceName, DEFAULT_NAMESPACE } from "./core/_namespace_name.ts";
import { optionalFields, TEXT } from "./core/_values.ts";
import type { ServerOptions } from "./create_server.ts";
import type { EmulatorOptions } from "./emulator_options.ts";
import { Faults } from "./faults/_faults.ts";

const MAX_NAMESPACES = 1000;

/** Checked by the service that uses it, or by the socket. */
const ELSEWHERE = v.unknown();

const OPTIONS = optionalFields(
  "option",
  {
    scripts: ELSEWHERE,
    agents: ELSEWHERE,
    actionGroups: ELSEWHERE,
    idleSessionTTLInSeconds: ELSEWHERE,
    settings: ELSEWHERE,
    port: ELSEWHERE,
    host: ELSEWHERE,
    seed: v.number("must be a number"),
    adminKey: TEXT,
    onLog: v.function("must be a function"),
  } satisfies Record<keyof ServerOptions, v.GenericSchema>,
);

/** The namespaces, and the little that they share. */
export class Emulator {
  readonly options: EmulatorOptions;
  readonly startedAt: number = Date.now();
  readonly credentials: Credentials = new Credentials();
  readonly faults: Faults;
  readonly #namespaces = new Map<string, NamespaceState>();
  readonly #closing = new Set<Promise<void>>();
  readonly #endpoint: () => Promise<string>;
  #closed = false;

  /** @param endpoint Gives the URL at which child processes reach the emulator. */
  constructor(options: EmulatorOptions, endpoint: () => Promise<string>) {
    check(OPTIONS, options, "options");
    this.options = options;
    this.faults = new Faults(FAULT_CATALOG, options.seed ?? 0);
    this.#endpoint = endpoint;
    // A mistake in the options shows now, and not in the first request.
    this.namespace(DEFAULT_NAMESPACE);
  }

  /** The namespace of that name, made on first use. */
  namespace(name: string): NamespaceState {
    let state = this.#namespaces.get(name);
    if (state) return state;
    assertNamespaceName(name);
    if (this.#closed) throw new InputError(`Cannot use namespace "${name}": the emulator is closed`);
    if (this.#namespaces.size >= MAX_NAMESPACES) {
      throw new InputError(`Cannot add namespace "${name}": there are ${MAX_NAMESPACES} already, so drop some`);
    }
    state = new NamespaceState(name, this.options, this.#endpoint);
    this.#namespaces.set(name, state);
    return state;
  }

  namespaces(): NamespaceState[] {
    return [...this.#namespaces.values()];
  }

  /** Resets one namespace, or all for `"*"`. The new state is in place at once. Resolves to the names. */
  async reset(name: string): Promise<string[]> {
    const names = name === "*" ? [...this.#namespaces.keys()] : [name];
    this.faults.remove(name);
    await Promise.all(names.map((name) => {
      const old = this.namespace(name);
      this.#namespaces.set(name, new NamespaceState(name, this.options, this.#endpoint));
      return this.#retire(old);
    }));
    return names;
  }

  /** Forgets a namespace. The default one is reset instead. */
  async drop(name: string): Promise<void> {
    const state = this.#namespaces.get(name);
    if (!state) return;
    if (name === DEFAULT_NAMESPACE) return void await this.reset(name);
    this.#namespaces.delete(name);
    this.faults.remove(name);
    await this.#retire(state);
  }

  /** Ends every process and timer. What was recorded can still be read. */
  async close(): Promise<void> {
    this.#closed = true;
    await Promise.all([...this.#closing, ...this.namespaces().map((state) => state.close())]);
  }

  #retire(state: NamespaceState): Promise<void> {
    const closing = state.close().finally(() => this.#closing.delete(closing));
    this.#closing.add(closing);
    return closing;
  }
}
