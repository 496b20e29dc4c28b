import { Emulator } from "./_emulator.ts";
import { serve, type Served } from "./_serve.ts";
import { toRuntime } from "./_to_runtime.ts";
import type { Clock } from "./core/clock.ts";
import type { EmulatorOptions } from "./emulator_options.ts";
import type { Namespace } from "./namespace.ts";

/** The emulator as a fetch handler, with the controls of all its namespaces. */
export interface EmulatorRuntime extends AsyncDisposable {
  /** Answers a request. Like the global `fetch`, it rejects with a `TypeError` when a fault drops the request. */
  fetch(request: Request): Promise<Response>;
  /** The clock of the default namespace. */
  readonly clock: Clock;
  /** The controls of a namespace, which is made on first use. */
  instance(namespace?: string): Namespace;
  /** The names of the namespaces. */
  namespaces(): string[];
  /** Resets a namespace, or all of them for `"*"`. */
  reset(namespace?: string): Promise<void>;
  /** Forgets a namespace, and ends its processes. */
  dropNamespace(namespace: string): Promise<void>;
  /** Makes each access key ID select a namespace. */
  mapCredentials(namespaces: Record<string, string>): void;
  /** Ends every process and timer. */
  close(): Promise<void>;
}

/**
 * Makes an emulator that needs no port. It opens one on loopback only for the agents and functions that it starts.
 *
 * @example
 * ```ts
 * import { createRuntime } from "@scope/bedrock-agentcore/emulator";
 *
 * await using runtime = createRuntime({ settings: { defaultText: "Hello." } });
 * const response = await runtime.fetch(
 *   new Request("http://localhost/model/amazon.nova-lite-v1:0/converse", {
 *     method: "POST",
 *     body: JSON.stringify({ messages: [{ role: "user", content: [{ text: "Hi" }] }] }),
 *   }),
 * );
 * console.log((await response.json()).output.message.content); // [{ text: "Hello." }]
 * ```
 */
export function createRuntime(options: EmulatorOptions = {}): EmulatorRuntime {
  let served: Promise<Served> | undefined;
  const emulator: Emulator = new Emulator(
    options,
    async () => (await (served ??= serve(emulator, 0, "127.0.0.1"))).url,
  );
  return toRuntime(emulator, () => served);
}
