import type { NamespaceState } from "./_namespace_state.ts";
import { SESSION_FAULTS, SESSION_ROUTES } from "./agentcore/_service.ts";
import { AGENT_ROUTES } from "./agents/_service.ts";
import type { Route } from "./core/_route.ts";
import { HTTP_FAULTS } from "./faults/_http_faults.ts";
import type { Known } from "./faults/_parse_rule.ts";
import { EXECUTION_FAULTS, EXECUTION_ROUTES } from "./lambda/_service.ts";
import { MODEL_FAULTS, MODEL_ROUTES } from "./models/_service.ts";

/** Every operation that the emulator serves. */
export const ROUTES: readonly Route<NamespaceState>[] = [
  ...MODEL_ROUTES,
  ...SESSION_ROUTES,
  ...EXECUTION_ROUTES,
  ...AGENT_ROUTES,
];

const CATALOGS = [MODEL_FAULTS, SESSION_FAULTS, EXECUTION_FAULTS, HTTP_FAULTS];

/** Every fault that the emulator offers. */
export const FAULT_CATALOG: Known = {
  operations: [...new Set(ROUTES.map(({ operation }) => operation))],
  presets: Object.assign({}, ...CATALOGS.map(({ presets }) => presets)),
  effects: Object.assign({}, ...CATALOGS.map(({ effects }) => effects)),
};
