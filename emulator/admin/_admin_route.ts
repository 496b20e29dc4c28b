import type { Emulator } from "../_emulator.ts";
import type { NamespaceState } from "../_namespace_state.ts";
import { InputError } from "../core/_check.ts";
import type { Reply } from "../core/_route.ts";
import type { Namespace } from "../namespace.ts";

/** One request to an admin route. */
export interface AdminCall {
  emulator: Emulator;
  /** The name of the namespace that the request chose. */
  name: string;
  /** That namespace's public controls, and the state behind them. To read either makes the namespace. */
  namespace: Namespace;
  state: NamespaceState;
  /** Whether the request named a namespace. */
  named: boolean;
  /** `"*"` with `?all=1`, else the namespace's name. */
  reach: string;
  params: Record<string, string>;
  query: URLSearchParams;
  /** The parsed JSON body, `{}` when there is none. */
  body: unknown;
}

/** A route below `/__admin`. */
export interface AdminRoute {
  method: "GET" | "POST" | "PUT" | "DELETE";
  path: string;
  summary: string;
  /** For a route that changes something: the query parameters that it takes, besides `namespace`. */
  query?: readonly string[];
  /** Served without the admin key. */
  open?: true;
  handle(call: AdminCall): Reply | Promise<Reply>;
}

/** The body of an answer that has nothing to tell. */
export const OK = { status: "ok" } as const;

/** Whether a query parameter, such as `all`, is on. */
export function isOn(query: URLSearchParams, name: string): boolean {
  const value = query.get(name) ?? "0";
  if (!["1", "true", "0", "false"].includes(value)) throw new InputError(`${name}: must be 1 or 0`);
  return value === "1" || value === "true";
}
