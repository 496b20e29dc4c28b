import { randomInt } from "node:crypto";
import { once } from "node:events";
import { createServer, type Server } from "node:net";

// Below the range from which systems hand out ports, so that no `listen(0)` or outgoing connection takes one.
const FIRST_PORT = 20_000;
const PAIRS = 6000;
const MAX_TRIES = 100;

/** A free loopback port that no other session, of any emulator on this machine, is given until it is released. */
export interface Lease {
  port: number;
  release(): Promise<void>;
}

/**
 * The port itself must stay free for the agent, which binds it much later. So ports go in pairs: the agent gets the
 * even one, and listening on the odd one is the lock, which the kernel frees however the emulator ends.
 */
export async function leasePort(): Promise<Lease> {
  for (let tries = 1;; tries++) {
    const port = FIRST_PORT + 2 * randomInt(PAIRS);
    let lock: Server | undefined;
    try {
      const held = lock = await bind(port + 1);
      await unbind(await bind(port));
      return { port, release: () => unbind(held) };
    } catch (error) {
      if (lock) await unbind(lock);
      if ((error as NodeJS.ErrnoException).code !== "EADDRINUSE" || tries === MAX_TRIES) throw error;
    }
  }
}

async function bind(port: number): Promise<Server> {
  const server = createServer((socket) => socket.destroy());
  await once(server.listen({ port, host: "127.0.0.1", exclusive: true }), "listening");
  return server;
}

function unbind(server: Server): Promise<void> {
  return new Promise((resolve) => server.close(() => resolve()));
}
