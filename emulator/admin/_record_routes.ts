import * as v from "valibot";
import type { NamespaceState } from "../_namespace_state.ts";
import { check, fields } from "../core/_check.ts";
import { JOURNAL_SIZE } from "../core/_journal.ts";
import { noMetrics, sumMetrics } from "../core/_metrics.ts";
import { json, type Reply } from "../core/_route.ts";
import { INSTANT } from "../core/_time.ts";
import { type AdminCall, type AdminRoute, isOn, OK } from "./_admin_route.ts";

const WHOLE = v.pipe(v.string(), v.digits("must be a whole number"), v.transform(Number));

const JOURNAL_QUERY = fields("query parameter", {
  operationId: v.optional(v.string()),
  method: v.optional(v.pipe(v.string(), v.toUpperCase())),
  path: v.optional(v.string()),
  status: v.optional(WHOLE),
  faultId: v.optional(v.string()),
  since: v.optional(v.pipe(v.union([WHOLE, v.string()]), v.any(), INSTANT)),
  limit: v.optional(WHOLE),
});

/** The routes that tell what has happened. */
export const RECORD_ROUTES: readonly AdminRoute[] = [
  { method: "GET", path: "/requests", summary: "Lists the latest requests, oldest first", handle: requests },
  {
    method: "DELETE",
    path: "/requests",
    summary: "Empties the journal",
    query: ["all"],
    handle(call): Reply {
      for (const state of reached(call)) state.journal.clear();
      return json(OK);
    },
  },
  {
    method: "GET",
    path: "/metrics",
    summary: "Counts requests, in all namespaces unless one is named",
    handle: (call) => json(sumMetrics(reached(call, !call.named).map(({ metrics }) => metrics))),
  },
  {
    method: "DELETE",
    path: "/metrics",
    summary: "Zeroes those counts",
    query: ["all"],
    handle(call): Reply {
      for (const state of reached(call, !call.named)) state.metrics = noMetrics();
      return json(OK);
    },
  },
  {
    method: "GET",
    path: "/sessions",
    summary: "Lists the live AgentCore Runtime sessions, and with ?ended=1 the ended ones too",
    handle: ({ namespace, query }) => json({ sessions: namespace.sessions({ ended: isOn(query, "ended") }) }),
  },
  {
    method: "GET",
    path: "/executions",
    summary: "Lists the durable executions",
    handle: ({ namespace }) => json({ executions: namespace.executions() }),
  },
  {
    method: "GET",
    path: "/logs",
    summary: "Lists the latest lines of the log",
    handle: ({ namespace }) => json({ logs: namespace.logs() }),
  },
];

function reached(call: AdminCall, allByDefault = false): NamespaceState[] {
  return allByDefault || call.reach === "*" ? call.emulator.namespaces() : [call.state];
}

function requests(call: AdminCall): Reply {
  const { namespace: _namespace, all: _all, ...filters } = Object.fromEntries(call.query);
  const query = check(JOURNAL_QUERY, filters, "");
  const found = reached(call).flatMap(({ journal }) => journal.list(query));
  if (call.reach === "*") found.sort((a, b) => a.at.localeCompare(b.at));
  return json({ size: JOURNAL_SIZE, requests: found.slice(Math.max(0, found.length - (query.limit ?? Infinity))) });
}
