import type { Exchange } from "../core/_exchange.ts";
import { json, type Reply } from "../core/_route.ts";
import type { VirtualClock } from "../core/_virtual_clock.ts";
import type { Armed } from "./_faults.ts";
import { fires, matches } from "./_fires.ts";
import { LOSE_ANSWER } from "./_http_faults.ts";
import type { ActiveFault } from "./fault_rule.ts";

const NO_BODY = [204, 205, 304];

/** A request that rules may disturb. */
export interface Target {
  operation: string;
  exchange: Exchange;
  clock: VirtualClock;
  /** Gets the rule that fired and the wait that rules added. */
  record: { faultId?: string; delayMs?: number };
  /** Lets the service answer. */
  proceed(): Reply | Promise<Reply>;
}

/** Answers a request as the rules have it. They are tried in order, until one answers or drops it. */
export async function disturb(rules: readonly Armed[], target: Target): Promise<Reply> {
  const { operation, exchange, clock, record } = target;
  let truncateAt: number | undefined;
  let loseAnswer = false;

  for (const armed of rules) {
    const { rule, random } = armed;
    // A request has room for one effect, so a second one keeps its turn for a later request.
    if (rule.effect && (exchange.effect || loseAnswer)) continue;
    if (!await matches(rule, operation, exchange) || !fires(armed, clock.now())) continue;
    record.faultId = rule.id;

    const wait = (rule.delayMs ?? 0) + Math.round((rule.jitterMs ?? 0) * random()) + (rule.timeoutMs ?? 0);
    if (wait > 0) {
      record.delayMs = (record.delayMs ?? 0) + wait;
      await clock.sleep(wait, exchange.signal);
    }
    if (rule.drop || rule.timeoutMs !== undefined) return { status: 0 };
    truncateAt ??= rule.truncate;
    if (rule.status !== undefined) return truncate(cannedReply(rule, rule.status), truncateAt);
    if (rule.effect === LOSE_ANSWER) loseAnswer = true;
    else if (rule.effect) exchange.effect = { name: rule.effect, params: rule.params ?? {} };
  }

  const reply = await target.proceed();
  if (!loseAnswer) return truncate(reply, truncateAt);
  if (reply.body instanceof ReadableStream) await reply.body.cancel();
  return { status: 0 };
}

function cannedReply(
  { body = { detail: "Injected by Mockingbird" }, headers = {} }: ActiveFault,
  status: number,
): Reply {
  if (NO_BODY.includes(status)) return { status, headers: { ...headers } };
  return typeof body === "string" ? { status, headers: { ...headers }, body } : json(body, status, headers);
}

function truncate(reply: Reply, limit: number | undefined): Reply {
  if (limit === undefined || !reply.body) return reply;
  const reader = new Response(reply.body as BodyInit).body!.getReader();
  let left = limit;
  const body = new ReadableStream<Uint8Array>({
    async pull(controller): Promise<void> {
      const { done, value } = await reader.read();
      if (done) return controller.close();
      controller.enqueue(value.subarray(0, left));
      left -= value.length;
      if (left >= 0) return;
      await reader.cancel();
      // The bytes before the cut must reach the socket before it breaks.
      await new Promise((resolve) => setTimeout(resolve, 10));
      controller.error(new Error("A fault rule cut the answer short"));
    },
    cancel: (reason) => reader.cancel(reason),
  }, { highWaterMark: 0 });
  return { ...reply, body };
}
