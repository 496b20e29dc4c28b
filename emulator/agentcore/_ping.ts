import { messageOf } from "../../commons/_message_of.ts";
import { readStart, send } from "./_send.ts";

/** How long a ping may take, in real time, before it counts as stalled. */
export const PING_TIMEOUT_MS = 2000;
const MAX_PING_BYTES = 64 * 1024;

/** What came of a ping. `updatedAt` is its `time_of_last_update`. */
export type Ping =
  | { status: "Healthy" | "HealthyBusy"; updatedAt: number | undefined }
  | { status: "stalled" }
  | { status: "failed"; cause: string };

/** Asks the agent at `url` how it is. Never rejects. */
export async function ping(url: string, signal: AbortSignal): Promise<Ping> {
  const request = new AbortController();
  const abort = (): void => request.abort();
  const timer = setTimeout(abort, PING_TIMEOUT_MS);
  signal.addEventListener("abort", abort);
  try {
    const answer = await send(`${url}/ping`, { signal: request.signal });
    const text = await readStart(answer, MAX_PING_BYTES);
    if (answer.statusCode !== 200) throw new Error(`it answered with status ${answer.statusCode}`);
    const { status, time_of_last_update: updatedAt } = JSON.parse(text) ?? {};
    if (status !== "Healthy" && status !== "HealthyBusy") throw new Error("its status is not Healthy or HealthyBusy");
    return { status, updatedAt: typeof updatedAt === "number" ? updatedAt : undefined };
  } catch (error) {
    return request.signal.aborted ? { status: "stalled" } : { status: "failed", cause: messageOf(error) };
  } finally {
    clearTimeout(timer);
    signal.removeEventListener("abort", abort);
  }
}
