import { randomUUID } from "node:crypto";
import type { IncomingMessage } from "node:http";
import { finished } from "node:stream/promises";
import { SESSION_HEADER } from "../../commons/_job.ts";
import { messageOf } from "../../commons/_message_of.ts";
import type { Exchange } from "../core/_exchange.ts";
import type { Reply } from "../core/_route.ts";
import { addressOf } from "./_address.ts";
import { relay, stall } from "./_answer_body.ts";
import { headersForAgent, headersForCaller } from "./_headers.ts";
import { type LiveSession, runtimeError } from "./_live_session.ts";
import { type Message, readStart, wasRefused } from "./_send.ts";
import type { SessionEffect } from "./_session_faults.ts";
import type { Sessions } from "./_sessions.ts";

const REQUEST_ID_HEADER = "x-amzn-bedrock-agentcore-runtime-request-id";
const MAX_LOGGED_BYTES = 1024;

/** Answers InvokeAgentRuntime. The call is in flight until its answer has ended or its client has left. */
export async function invoke(exchange: Exchange, sessions: Sessions): Promise<Reply> {
  exchange.signal.throwIfAborted();
  const call = new AbortController();
  function finish(): void {
    exchange.signal.removeEventListener("abort", finish);
    call.abort();
  }
  exchange.signal.addEventListener("abort", finish);
  sessions.track(call.signal);
  try {
    return await forward(exchange, sessions, call.signal, finish);
  } catch (error) {
    finish();
    // The journal must not blame the agent for a client that left.
    exchange.signal.throwIfAborted();
    throw error;
  }
}

async function forward(exchange: Exchange, sessions: Sessions, call: AbortSignal, finish: () => void): Promise<Reply> {
  const address = addressOf(exchange, randomUUID());
  const effect = exchange.effect?.name as SessionEffect | undefined;
  const requestId = randomUUID();
  const named = { [SESSION_HEADER]: address.runtimeSessionId };
  const sent = { ...headersForAgent(exchange.request.headers), ...named, [REQUEST_ID_HEADER]: requestId };
  const message = { headers: sent, body: await exchange.bytes(), signal: call };

  async function enter(): Promise<LiveSession> {
    call.throwIfAborted();
    const delayMs = effect === "slow_cold_start" ? Number(exchange.effect?.params.delay) : 0;
    const session = await sessions.open(address, delayMs);
    call.throwIfAborted();
    session.hold(call);
    await Promise.race([session.ready, new Promise((resolve) => call.addEventListener("abort", resolve))]);
    call.throwIfAborted();
    return session;
  }

  if (effect === "replace_session") (await sessions.find(address))?.end("replaced");
  let session = await enter();
  let answer = await deliver(session, message).catch(async (error) => {
    if (!wasRefused(error)) throw error;
    // The process died a moment ago and saw nothing of this call, which gets a fresh one like any later call.
    session.end("exited", "its agent no longer listens");
    return await deliver(session = await enter(), message);
  });
  if (effect === "deliver_twice") {
    await finished(answer.resume()).catch(() => {});
    answer = await deliver(session, message);
  }

  function onEnd(): void {
    if (effect === "kill_session") session.end("killed");
    finish();
  }
  const status = answer.statusCode!;
  const headers = { ...headersForCaller(sent, answer.headers), ...named, "x-amzn-requestid": requestId };
  if (effect === "stall_answer") return { headers, body: stall(answer, call, onEnd) };
  if (status !== 204 && status !== 205) return { status, headers, body: relay(answer, onEnd) };
  onEnd();
  return { status, headers };
}

/** Resolves to a 2xx answer. As in the service, the body of any other goes to the log and not to the caller. */
async function deliver(session: LiveSession, message: Message): Promise<IncomingMessage> {
  const answer = await session.invoke(message).catch((cause) => {
    message.signal.throwIfAborted();
    if (!wasRefused(cause)) session.log("warn", `Agent did not answer: ${messageOf(cause)}`);
    const error = runtimeError(`Runtime initialization time exceeded. The agent did not answer: ${messageOf(cause)}`);
    throw Object.assign(error, { code: cause.code });
  });
  const status = answer.statusCode!;
  if (status < 300) return answer;
  const body = await readStart(answer, MAX_LOGGED_BYTES).catch(messageOf);
  session.log("warn", `Agent answered ${status}: ${body.replace(/\s+/g, " ")}`, { status });
  throw runtimeError(`Received error (${status}) from runtime. The emulator's log has the agent's answer`);
}
