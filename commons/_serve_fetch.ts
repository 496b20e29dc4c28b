import type { ServerResponse } from "node:http";
import { NodeRequest, sendNodeResponse } from "srvx/node";
import { listen, type Listener, type ListenOptions } from "./_listen.ts";
import type { FetchHandler } from "./fetch_handler.ts";

export { FastResponse } from "srvx/node";

/** Puts a fetch handler on a port. One that gives `Response.error()` drops the request. */
export function serveFetch(handler: FetchHandler, address: ListenOptions): Promise<Listener> {
  return listen(async (req, res) => {
    const response = await handler(new NodeRequest({ req, res }));
    if (response.status === 0) throw new Error("The handler dropped the request");
    await sendResponse(res, response);
  }, address);
}

/** Sends a web response, as fast as the client reads it. Its body is cancelled when the client leaves. */
export function sendResponse(res: ServerResponse, response: Response): Promise<void> {
  const sent = sendNodeResponse(res, response);
  // A stream's headers must not wait for its first chunk.
  if (!res.writableEnded && "flushHeaders" in res) res.flushHeaders();
  return sent;
}
