import autocannon from "autocannon";
import { AIMOCK, BARE, CALL, callModel, EMULATOR, MODEL_PATH } from "./_models.ts";
import { type Server, startServer } from "./_processes.ts";
import { report } from "./_report.ts";
import type { Runtime } from "./_runtimes.ts";
import { medians } from "./_sample.ts";

const OPERATIONS = [
  { name: "Converse", path: "converse", min: 2 },
  { name: "ConverseStream", path: "converse-stream", min: 1.5 },
];

/** Requests a second, and the memory that the same number of them leaves in use. */
export async function throughput(runtime: Runtime): Promise<void> {
  await using ours = await startServer(runtime, EMULATOR);
  await using peer = await startServer(runtime, AIMOCK);
  await using bare = await startServer(runtime, BARE);
  // Read right after each server's own turn, since a system may page out one that is idle.
  const used = new Map<Server, number>();
  for (const { name, path, min } of OPERATIONS) {
    const rate = (server: Server) => () => load(server, path, 5000).finally(() => used.set(server, server.megabytes()));
    const [ourRate, peerRate, bareRate] = await medians(21, [rate(ours), rate(peer), rate(bare)]);
    report(name, "/s", ourRate, ["aimock", peerRate], { min });
    report("  bare node:http", "/s", bareRate, ["aimock", peerRate]);
  }
  report("Memory after that load", "MB", used.get(ours)!, ["aimock", used.get(peer)!], { max: 0.6 });
  report("  bare node:http", "MB", used.get(bare)!, ["aimock", used.get(peer)!]);
}

/** Whether memory stays flat. */
export async function memory(runtime: Runtime): Promise<void> {
  await using ours = await startServer(runtime, EMULATOR);
  async function after(calls: number): Promise<number> {
    for (const { path } of OPERATIONS) await load(ours, path, calls / OPERATIONS.length);
    return ours.megabytes();
  }
  const early = await after(100_000);
  report("Memory after 1,000,000 calls", "MB", await after(900_000), ["after 100,000", early], { max: 1.1 });
}

/** Sends `amount` calls over 16 connections, and gives their rate. */
async function load({ url }: Server, operation: string, amount: number): Promise<number> {
  await callModel(url, operation);
  const started = performance.now();
  const options = { ...CALL, url: `${url}${MODEL_PATH}/${operation}`, connections: 16, amount, sampleInt: 5 };
  const result = await autocannon({ ...options, skipAggregateResult: true });
  const seconds = (performance.now() - started) / 1000;
  if (result["2xx"] !== amount) throw new Error(`Cannot measure ${url}: ${amount - result["2xx"]} calls failed`);
  return amount / seconds;
}
