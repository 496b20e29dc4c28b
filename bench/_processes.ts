import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { type AddressInfo, connect, createServer } from "node:net";
import process from "node:process";
import { setTimeout as sleep } from "node:timers/promises";
import type { Runtime } from "./_runtimes.ts";

const env = { ...process.env, AWS_EC2_METADATA_DISABLED: "true", NODE_NO_WARNINGS: "1" };
const cwd = new URL("..", import.meta.url);

/** A server process that has taken its port. */
export interface Server extends AsyncDisposable {
  url: string;
  /** When it was spawned, by `performance.now()`. */
  spawnedAt: number;
  /** Its resident memory. */
  megabytes(): number;
}

/** Spawns the program that `args` name, with a free port as its last argument. */
export async function startServer({ command: [program, ...prefix] }: Runtime, args: string[]): Promise<Server> {
  const port = await freePort();
  const spawnedAt = performance.now();
  const child = spawn(program, [...prefix, ...args, String(port)], {
    cwd,
    env,
    stdio: ["ignore", "ignore", "inherit"],
  });
  const exited = once(child, "exit");
  while (!await accepts(port)) {
    if (child.exitCode !== null || child.signalCode !== null) throw new Error(`Cannot start "${args[0]}": it ended`);
    await sleep(1);
  }
  return {
    url: `http://127.0.0.1:${port}`,
    spawnedAt,
    megabytes: () => Number(execFileSync("ps", ["-o", "rss=", "-p", String(child.pid)], { encoding: "utf8" })) / 1024,
    async [Symbol.asyncDispose](): Promise<void> {
      child.kill("SIGKILL");
      await exited;
    },
  };
}

/** Runs one of `programs/` to its end, and gives the JSON that it prints. */
export function runProgram<T>({ command: [program, ...prefix] }: Runtime, name: string, ...args: string[]): T {
  const options = { cwd, env, encoding: "utf8" } as const;
  return JSON.parse(execFileSync(program, [...prefix, `bench/programs/${name}.js`, ...args], options));
}

async function freePort(): Promise<number> {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address() as AddressInfo;
  await once(server.close(), "close");
  return port;
}

function accepts(port: number): Promise<boolean> {
  const socket = connect(port, "127.0.0.1");
  return once(socket, "connect").then(() => true, () => false).finally(() => socket.destroy());
}
