import { fields } from "../core/_check.ts";
import type { FaultCatalog, Preset } from "./_catalog.ts";
import type { FaultRule } from "./fault_rule.ts";

/** The effect that lets the service do its work, and then drops the answer. */
export const LOSE_ANSWER = "lose_answer";

function preset(description: string, rule: FaultRule): Preset {
  return { description, rules: [rule] };
}

const RETRY_AFTER = { "retry-after": "1" };

/** What a network or a proxy can do to any request. */
export const HTTP_FAULTS: FaultCatalog = {
  effects: { [LOSE_ANSWER]: fields("parameter", {}) },
  presets: {
    server_error: preset("Answers 500", { status: 500 }),
    bad_gateway: preset("Answers 502", { status: 502 }),
    unavailable: preset("Answers 503 with retry-after", { status: 503, headers: RETRY_AFTER }),
    rate_limited: preset("Answers 429 with retry-after", { status: 429, headers: RETRY_AFTER }),
    gateway_timeout: preset("Answers 504", { status: 504 }),
    unauthorized: preset("Answers 401", { status: 401 }),
    forbidden: preset("Answers 403", { status: 403 }),
    slow: preset("Adds 2 s", { delay: "2s" }),
    timeout: preset("Waits 30 s, then drops the request", { timeout: "30s" }),
    connection_reset: preset("Drops the request", { drop: true }),
    truncated_response: preset("Breaks the connection 16 bytes into the answer", { truncate: 16 }),
    flaky: preset("Answers half of all requests with 503", { status: 503, rate: 0.5 }),
  },
};
