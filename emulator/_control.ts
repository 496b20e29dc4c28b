import { changeSettings } from "./_change_settings.ts";
import type { Emulator } from "./_emulator.ts";
import type { NamespaceState } from "./_namespace_state.ts";
import { sessionControl } from "./agentcore/_service.ts";
import { actionGroupControl } from "./agents/_service.ts";
import { sumMetrics } from "./core/_metrics.ts";
import { executionControl } from "./lambda/_service.ts";
import { modelControl } from "./models/_service.ts";
import type { Namespace } from "./namespace.ts";

/** A namespace's controls. Each call looks the state up anew, so that they outlast a reset. */
export function control(
  emulator: Emulator,
  name: string,
  state = (): NamespaceState => emulator.namespace(name),
): Namespace {
  return {
    name: state().name,
    ...modelControl(() => state().models),
    ...sessionControl(() => state().sessions),
    ...executionControl(() => state().executions),
    ...actionGroupControl(() => state().bedrockAgents),
    clock: {
      now: () => state().clock.now(),
      freeze: () => state().clock.freeze(),
      unfreeze: () => state().clock.unfreeze(),
      advance: (duration) => state().clock.advance(duration),
      set: (instant) => state().clock.set(instant),
      pendingTimers: () => state().clock.pendingTimers(),
    },
    settings: (changes) => structuredClone(state().settings = changeSettings(state().settings, changes)),
    addFault: (rule) => emulator.faults.add(name, rule),
    applyPreset: (preset, overrides) => emulator.faults.applyPreset(name, preset, overrides),
    faults: () => emulator.faults.list(name),
    removeFaults: (id) => emulator.faults.remove(name, id),
    requests: (query) => state().journal.list(query),
    metrics: () => sumMetrics([state().metrics]),
    logs: () => [...state().logs],
    reset: async () => void await emulator.reset(name),
  };
}
