import * as v from "valibot";
import { fields } from "../core/_check.ts";
import { DURATION } from "../core/_time.ts";
import { type FaultCatalog, type Preset, serviceError } from "../faults/_catalog.ts";
import { LOSE_ANSWER } from "../faults/_http_faults.ts";
import type { FaultRule } from "../faults/fault_rule.ts";

const NO_PARAMS = fields("parameter", {});

const EFFECTS = {
  deliver_twice: NO_PARAMS,
  slow_cold_start: fields("parameter", { delay: v.optional(DURATION, "10s") }),
  stall_answer: NO_PARAMS,
  kill_session: NO_PARAMS,
  replace_session: NO_PARAMS,
};

/** The effects that InvokeAgentRuntime carries out. */
export type SessionEffect = keyof typeof EFFECTS;

function onInvoke(description: string, rule: FaultRule): Preset {
  return { description, rules: [{ operationId: "InvokeAgentRuntime", ...rule }] };
}

/** What can go wrong between a caller and its agent. */
export const SESSION_FAULTS: FaultCatalog = {
  effects: EFFECTS,
  presets: {
    deliver_twice: onInvoke("Sends the request to the agent twice", { effect: "deliver_twice" }),
    lose_invoke_answer: onInvoke("Reaches the agent, then drops the connection", { effect: LOSE_ANSWER }),
    invoke_throttling: onInvoke(
      "Answers InvokeAgentRuntime with 429 ThrottlingException",
      serviceError(429, "ThrottlingException", "Rate exceeded"),
    ),
    invoke_conflict: onInvoke(
      "Answers InvokeAgentRuntime with 409 RetryableConflictException",
      serviceError(409, "RetryableConflictException", "The session is being created or ended. Try again"),
    ),
    slow_cold_start: onInvoke("Starts a new session 10 s late", { effect: "slow_cold_start" }),
    stall_answer: onInvoke("Reaches the agent, then sends only the answer's headers", { effect: "stall_answer" }),
    kill_session: onInvoke("Kills the session's process once it has answered", { effect: "kill_session" }),
    replace_session: onInvoke("Gives the session a fresh process before the call", { effect: "replace_session" }),
  },
};
