import type { FetchHandler } from "./fetch_handler.ts";

/**
 * Mounts a fetch handler in Oak, as a route or as the last middleware. No earlier middleware may read the body.
 *
 * @example
 * ```ts
 * import { Router } from "@oak/oak";
 * import { oakMiddleware } from "@scope/bedrock-agentcore/commons";
 *
 * new Router().post("/hello", oakMiddleware(() => new Response("Hello")));
 * ```
 */
export function oakMiddleware(handler: FetchHandler): (context: {
  request: {
    url: { href: string };
    method: string;
    headers: Iterable<[string, string]>;
    body: { stream: ReadableStream<Uint8Array> | null };
  };
  response: {
    status: number;
    headers: { append(name: string, value: string): void; set(name: string, value: string): void };
    body: unknown;
  };
}) => Promise<void> {
  return async ({ request, response }) => {
    const { url, method, headers } = request;
    const body = method === "GET" || method === "HEAD" ? null : request.body.stream;
    const init = { method, headers: [...headers], body, duplex: "half" };
    const answer = await handler(new Request(url.href, init));

    response.status = answer.status;
    response.body = answer.body;
    for (const [name, value] of answer.headers) response.headers[name === "set-cookie" ? "append" : "set"](name, value);
  };
}
