import { randomUUID } from "node:crypto";
import { cut } from "../commons/_cut.ts";
import { messageOf } from "../commons/_message_of.ts";
import type { Emulator } from "./_emulator.ts";
import type { NamespaceState } from "./_namespace_state.ts";
import { ROUTES } from "./_services.ts";
import { VERSION } from "./_version.ts";
import { assertNoControlHeader } from "./admin/_left_out.ts";
import { InputError } from "./core/_check.ts";
import { Exchange } from "./core/_exchange.ts";
import type { Incoming } from "./core/_incoming.ts";
import type { Recorded } from "./core/_journal.ts";
import { count } from "./core/_metrics.ts";
import { DEFAULT_NAMESPACE } from "./core/_namespace_name.ts";
import { json, type Reply, router } from "./core/_route.ts";
import { invalid, ServiceError } from "./core/_service_error.ts";
import { disturb } from "./faults/_disturb.ts";

const findRoute = router(ROUTES);

/** A URL's namespace prefix, path and query. `new URL()` costs as much as the rest of the routing. */
const TARGET = /^(?:\w+:\/\/[^/]*)?(?:\/__admin\/ns\/([^/?#]+))?([^?#]*)([^#]*)/;

/** Answers any request: to the admin routes, or to a service in the namespace that it chooses. Never rejects. */
export async function dispatch(emulator: Emulator, request: Incoming): Promise<Reply> {
  const [, prefixed, path = "/", search = ""] = TARGET.exec(request.url) ?? [];
  const chosen = request.headers.get("x-mockingbird-namespace") ?? prefixed;
  let name = chosen ?? DEFAULT_NAMESPACE;
  let reply: Reply;
  try {
    if (path === "/__admin" || path.startsWith("/__admin/")) {
      name = new URLSearchParams(search).get("namespace") ?? name;
      const { answerAdmin } = await import("./admin/_answer_admin.ts");
      reply = await answerAdmin(emulator, request, { namespace: name, path: path.slice("/__admin".length), search });
    } else {
      name = chosen ?? emulator.credentials.namespaceOf(request, search) ?? name;
      const state = emulator.namespace(name);
      reply = await answerService(emulator, state, new Exchange(request, path, search, state.signal));
    }
  } catch (error) {
    reply = refusal(toServiceError(error));
  }
  const headers = reply.headers ??= {};
  headers["x-amzn-requestid"] ??= randomUUID();
  headers["x-mockingbird"] = `bedrock@${VERSION}; ns=${encodeURIComponent(name)}`;
  return reply;
}

async function answerService(emulator: Emulator, state: NamespaceState, exchange: Exchange): Promise<Reply> {
  const started = performance.now();
  const { path, ids, request: { method } } = exchange;
  const match = findRoute(method, path);
  exchange.duplex = match?.route.duplex ?? false;
  const record: Recorded = {
    service: "bedrock",
    namespace: state.name,
    method,
    path,
    status: 0,
    durationMs: 0,
    unmatched: !match,
    at: state.clock.now(),
    ids,
  };

  // A fault rule may answer before any route has read the body.
  if (state.settings.captureBodies && !exchange.duplex) record.body = await exchange.bytes().catch(() => undefined);

  let reply: Reply;
  try {
    if (!match) throw new ServiceError(404, "UnknownOperationException", `The emulator has no ${method} ${path}`);
    const { operation, handle } = match.route;
    record.operationId = operation;
    exchange.params = match.params;
    assertNoControlHeader(exchange.request);
    const rules = emulator.faults.armed(state.name);
    const proceed = (): Reply | Promise<Reply> => handle(exchange, state);
    reply =
      await (rules.length ? disturb(rules, { operation, exchange, clock: state.clock, record, proceed }) : proceed());
  } catch (error) {
    if (!(error instanceof ServiceError) && exchange.signal.aborted) reply = { status: 0 };
    else {
      const refused = toServiceError(error);
      if (refused.cause) state.log("error", "request", refused.message, { stack: (error as Error)?.stack });
      record.error = cut(`${refused.name.split(":")[0]}: ${refused.message}`, 1024);
      reply = refusal(refused);
    }
  }

  record.status = reply.status ?? 200;
  record.durationMs = Math.round((performance.now() - started) * 100) / 100;
  if (exchange.miss) record.miss = exchange.miss;
  if (record.faultId) reply.headers = { ...reply.headers, "x-mockingbird-fault": record.faultId };
  state.journal.add(record);
  count(state.metrics, record);
  if (emulator.options.onLog) {
    const { operationId = `${method} ${path}`, status, durationMs, error } = record;
    const line = `${operationId} ${status || "dropped"} in ${durationMs} ms${error ? `: ${error}` : ""}`;
    state.log(match ? "debug" : "warn", "request", line, ids);
  }
  return reply;
}

function toServiceError(error: unknown): ServiceError {
  if (error instanceof ServiceError) return error;
  if (error instanceof InputError) return invalid(error.message);
  const failure = new ServiceError(500, "InternalServerException", `The emulator failed: ${messageOf(error)}`);
  return Object.assign(failure, { cause: error });
}

function refusal({ status, name, message }: ServiceError): Reply {
  return json({ message }, status, { "x-amzn-errortype": name });
}
