import { control } from "../_control.ts";
import type { Emulator } from "../_emulator.ts";
import type { NamespaceState } from "../_namespace_state.ts";
import { VERSION } from "../_version.ts";
import { InputError } from "../core/_check.ts";
import { Exchange } from "../core/_exchange.ts";
import type { Incoming } from "../core/_incoming.ts";
import { assertNamespaceName, DEFAULT_NAMESPACE } from "../core/_namespace_name.ts";
import { parseJson } from "../core/_parse_json.ts";
import { json, type Reply, router } from "../core/_route.ts";
import { ServiceError } from "../core/_service_error.ts";
import type { Namespace } from "../namespace.ts";
import { type AdminRoute, isOn } from "./_admin_route.ts";
import { FAULT_ROUTES } from "./_fault_routes.ts";
import { guard } from "./_guard.ts";
import { INSPECTOR_ROUTES } from "./_inspector_routes.ts";
import { assertNoControlHeader, assertNotLeftOut } from "./_left_out.ts";
import { NAMESPACE_ROUTES } from "./_namespace_routes.ts";
import { RECORD_ROUTES } from "./_record_routes.ts";
import { SCRIPT_ROUTES } from "./_script_routes.ts";

const INDEX: AdminRoute = {
  method: "GET",
  path: "",
  summary: "Lists the admin routes",
  handle({ namespace }): Reply {
    const reference = ROUTES.map(({ method, path, summary }) => ({ route: `${method} ${path || "/"}`, summary }));
    const routes = reference.map(({ route }) => route);
    const about = { service: "bedrock", version: VERSION, namespace: namespace.name, adminPrefix: "/__admin" };
    return json({ ...about, routes, reference });
  },
};

const ROUTES: readonly AdminRoute[] = [
  INDEX,
  ...NAMESPACE_ROUTES,
  ...SCRIPT_ROUTES,
  ...FAULT_ROUTES,
  ...RECORD_ROUTES,
  ...INSPECTOR_ROUTES,
];
const findRoute = router(ROUTES);

/** Answers a request below `/__admin`. `path` is what follows that prefix. */
export async function answerAdmin(
  emulator: Emulator,
  request: Incoming,
  { namespace, path, search }: { namespace: string; path: string; search: string },
): Promise<Reply> {
  try {
    const match = findRoute(request.method === "HEAD" ? "GET" : request.method, path);
    guard(request, emulator.options.adminKey, match?.route.open ?? false);
    assertNoControlHeader(request);
    assertNotLeftOut(path);
    if (!match) throw new InputError(`no admin route ${request.method} /__admin${path} (GET /__admin lists them)`, 404);
    assertNamespaceName(namespace);

    const exchange = new Exchange(request, path, search, request.signal);
    const { query } = exchange;
    assertKnownQuery(match.route, query);
    const bytes = await exchange.bytes();
    const body = bytes.length > 0 ? parseJson(bytes, { quote: true }) : {};
    return await match.route.handle({
      emulator,
      name: namespace,
      get namespace(): Namespace {
        return control(emulator, namespace);
      },
      get state(): NamespaceState {
        return emulator.namespace(namespace);
      },
      named: query.has("namespace") || request.headers.get("x-mockingbird-namespace") !== null ||
        namespace !== DEFAULT_NAMESPACE,
      reach: isOn(query, "all") ? "*" : namespace,
      params: match.params,
      query,
      body,
    });
  } catch (error) {
    if (!(error instanceof InputError || error instanceof ServiceError)) throw error;
    return json({ error: { type: "mockingbird_admin", message: error.message } }, error.status);
  }
}

/** To ignore a mistyped `id` or `namespace` would change more than the caller meant. */
function assertKnownQuery({ method, query: own = [] }: AdminRoute, query: URLSearchParams): void {
  const known = ["namespace", ...own];
  const unknown = [...query.keys()].find((key) => !known.includes(key));
  if (method === "GET" || unknown === undefined) return;
  throw new InputError(`${unknown}: unknown query parameter (one of ${known.join(", ")})`);
}
