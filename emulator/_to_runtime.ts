import { control } from "./_control.ts";
import { dispatch } from "./_dispatch.ts";
import type { Emulator } from "./_emulator.ts";
import { fromFetch } from "./core/_incoming.ts";
import { DEFAULT_NAMESPACE } from "./core/_namespace_name.ts";
import type { EmulatorRuntime } from "./create_runtime.ts";

/** The public face of an emulator. `port` gives its listener, if it has one, to close with it. */
export function toRuntime(
  emulator: Emulator,
  port: () => Promise<{ close(): Promise<void> }> | undefined,
): EmulatorRuntime {
  async function close(): Promise<void> {
    await emulator.close();
    await (await port())?.close();
  }
  return {
    async fetch(request): Promise<Response> {
      const { status = 200, headers = {}, body } = await dispatch(emulator, fromFetch(request));
      if (status === 0) throw new TypeError("The emulator dropped the request");
      return new Response(request.method === "HEAD" ? null : body as BodyInit, { status, headers });
    },
    clock: control(emulator, DEFAULT_NAMESPACE).clock,
    instance: (name = DEFAULT_NAMESPACE) => control(emulator, name),
    namespaces: () => emulator.namespaces().map(({ name }) => name),
    reset: async (name = DEFAULT_NAMESPACE) => void await emulator.reset(name),
    dropNamespace: (name) => emulator.drop(name),
    mapCredentials: (namespaces) => emulator.credentials.map(Object.entries(namespaces)),
    close,
    [Symbol.asyncDispose]: close,
  };
}
