import { json, type Reply } from "../core/_route.ts";
import { scriptsIn } from "../models/_service.ts";
import type { AdminCall, AdminRoute } from "./_admin_route.ts";

/** The routes that say what the models answer. */
export const SCRIPT_ROUTES: readonly AdminRoute[] = [
  {
    method: "GET",
    path: "/scripts",
    summary: "Lists the scripts, with their use",
    handle: ({ namespace }) => json({ scripts: namespace.scripts(), stats: namespace.stats() }),
  },
  { method: "PUT", path: "/scripts", summary: "Replaces the scripts", handle: (call) => put(call, true) },
  { method: "POST", path: "/scripts", summary: "Adds scripts after the others", handle: (call) => put(call, false) },
  {
    method: "DELETE",
    path: "/scripts",
    summary: "Removes the script ?id=, or all",
    query: ["id"],
    handle: ({ namespace, query }) => json({ removed: namespace.removeScripts(query.get("id") ?? undefined) }),
  },
  {
    method: "GET",
    path: "/model-metrics",
    summary: "Counts scripted and unscripted model calls",
    handle: ({ namespace }) => json(namespace.stats()),
  },
];

function put({ namespace, body }: AdminCall, replace: boolean): Reply {
  return json({ scripts: namespace.putScripts(scriptsIn(body), replace) });
}
