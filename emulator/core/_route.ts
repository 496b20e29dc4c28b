import type { Exchange } from "./_exchange.ts";

/** A response, as plain data. `json()` makes the usual one. */
export interface Reply {
  /** 200 by default. 0 drops the connection. */
  status?: number;
  /** With lower-case names. */
  headers?: Record<string, string>;
  body?: string | Uint8Array | ReadableStream<Uint8Array> | null;
}

/** One operation of an emulated service. `TState` is the part of the namespace that it needs. */
export interface Route<TState> {
  /** The operation's name in the service's model. Fault rules and the journal call it `operationId`. */
  operation: string;
  method: "GET" | "POST" | "PUT" | "DELETE";
  /** A `:name` takes one segment, which is decoded after the split; a `*name` takes one or more. */
  path: string;
  /** Whether the request's body goes on while the answer comes, so that it has no end to wait for. */
  duplex?: boolean;
  handle(exchange: Exchange, state: TState): Reply | Promise<Reply>;
}

/** A reply with a JSON body. */
export function json(value: unknown, status = 200, headers?: Record<string, string>): Reply {
  return { status, headers: { "content-type": "application/json", ...headers }, body: JSON.stringify(value) };
}

/** The route that a request names, and the decoded parameters of its path. */
export interface Match<TRoute> {
  route: TRoute;
  params: Record<string, string>;
}

/** Compiles routes into a look-up. A path with a broken escape matches nothing. */
export function router<TRoute extends { method: string; path: string }>(
  routes: readonly TRoute[],
): (method: string, path: string) => Match<TRoute> | undefined {
  const compiled = routes.map((route) => ({
    route,
    names: route.path.match(/(?<=\/[:*])\w+/g) ?? [],
    pattern: new RegExp(`^${route.path.replace(/\/:\w+/g, "/([^/]+)").replace(/\/\*\w+/g, "/(.+)")}/?$`),
  }));
  return (method, path) => {
    for (const { route, names, pattern } of compiled) {
      const found = route.method === method && pattern.exec(path);
      if (!found) continue;
      const params: Record<string, string> = {};
      try {
        names.forEach((name, index) => params[name] = decodeURIComponent(found[index + 1]!));
      } catch {
        return undefined;
      }
      return { route, params };
    }
  };
}
