import { once } from "node:events";
import { createServer as createHttpServer, type Server as HttpServer } from "node:http";
import { type AddressInfo, createServer as createTcpServer, type Server, type Socket } from "node:net";
import { NodeRequest, sendNodeResponse } from "srvx/node";
import type { FetchHandler } from "./fetch_handler.ts";

/** Where and how to listen. */
export interface ListenOptions {
  port: number;
  host: string;
  /** Also speak HTTP/2 with prior knowledge on the same port. */
  h2c?: boolean;
}

/** A bound port. */
export interface Listener {
  port: number;
  /** Stops listening and ends every connection. */
  close(): Promise<void>;
}

type NodeRequestContext = ConstructorParameters<typeof NodeRequest>[0];
type NodeListener = (req: NodeRequestContext["req"], res: NonNullable<NodeRequestContext["res"]>) => void;

/** Binds a fetch handler to sockets. A handler that throws, or gives `Response.error()`, drops the request. */
export async function listen(handler: FetchHandler, { port, host, h2c }: ListenOptions): Promise<Listener> {
  const onRequest = toNodeListener(handler);
  const http1 = createHttpServer(onRequest);
  // Closing an idle connection races with the client's next request on it, so that is left to the client.
  http1.keepAliveTimeout = 0;
  const server = h2c ? withHttp2(http1, onRequest) : http1;

  const sockets = new Set<Socket>();
  server.on("connection", (socket: Socket) => {
    sockets.add(socket);
    socket.once("close", () => sockets.delete(socket));
  });
  await once(server.listen(port, host), "listening");

  return {
    port: (server.address() as AddressInfo).port,
    close: () =>
      new Promise((resolve) => {
        server.close(() => resolve());
        for (const socket of sockets) socket.destroy();
      }),
  };
}

function toNodeListener(handler: FetchHandler): NodeListener {
  return async (req, res) => {
    try {
      const response = await handler(new NodeRequest({ req, res }));
      if (response.status === 0) throw new Error("The handler dropped the request");
      // An HTTP/2 client with megabytes still to send drops an answer that comes early.
      if (req.httpVersionMajor === 2 && req.headers["content-length"] && !req.readableEnded) {
        await once(req.removeAllListeners("data").resume(), "end");
      }
      const sent = sendNodeResponse(res, response);
      // A stream's headers must not wait for its first chunk.
      if (!res.writableEnded && "flushHeaders" in res) res.flushHeaders();
      await sent;
      // A client that is still sending a refused body reads the refusal only once it has finished.
      if (!req.complete) req.removeAllListeners("data").resume();
    } catch (error) {
      res.destroy(error as Error);
    }
  };
}

/** A server that hands each connection to `http1`, unless it opens with the HTTP/2 preface. */
function withHttp2(http1: HttpServer, onRequest: NodeListener): Server {
  // Deno resets the keep-alive sockets of a server that is not listening.
  Object.defineProperty(http1, "listening", { value: true });
  let http2: Promise<Server> | undefined;

  return createTcpServer({ noDelay: true }, (socket) => {
    socket.on("error", () => socket.destroy());
    socket.once("readable", async function sniff(): Promise<void> {
      const head: Uint8Array | null = socket.read(3);
      if (head === null) return void socket.once("readable", sniff);
      socket.unshift(head);
      if (String(head) !== "PRI") return void http1.emit("connection", socket);
      http2 ??= import("node:http2").then(({ createServer }) => createServer(onRequest));
      (await http2).emit("connection", socket);
    });
  });
}
