import { FastResponse } from "srvx/node";
import { listen, type Listener } from "../commons/_listen.ts";
import { dispatch } from "./_dispatch.ts";
import type { Emulator } from "./_emulator.ts";

/** A listening emulator. */
export interface Served extends Listener {
  /** Where a client on this machine reaches it. */
  url: string;
}

/** Puts an emulator on a port, with HTTP/1.1 and h2c. */
export async function serve(emulator: Emulator, port: number, host: string): Promise<Served> {
  const listener = await listen(async (request) => {
    const { status = 200, headers = {}, body } = await dispatch(emulator, request);
    return status === 0 ? Response.error() : new FastResponse(body as BodyInit, { status, headers });
  }, { port, host, h2c: true });
  const reachable = host === "0.0.0.0" || host === "::" ? "127.0.0.1" : host;
  return { ...listener, url: `http://${reachable.includes(":") ? `[${reachable}]` : reachable}:${listener.port}` };
}
