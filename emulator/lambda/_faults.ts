import { type FaultCatalog, type Preset, serviceError } from "../faults/_catalog.ts";
import { LOSE_ANSWER } from "../faults/_http_faults.ts";
import type { FaultRule } from "../faults/fault_rule.ts";
import { CALLBACKS_PATH } from "./_routes.ts";

/** One rule serves all three callback operations, so that `count` is shared and `operationId` can narrow it. */
function onCallbacks(description: string, action: FaultRule): Preset {
  return { description, rules: [{ pathPrefix: `${CALLBACKS_PATH}/`, ...action }] };
}

/** What can happen to a call of Lambda's callback APIs. */
export const EXECUTION_FAULTS: FaultCatalog = {
  effects: {},
  presets: {
    fail_callback: onCallbacks(
      "Answers a callback call with 500 ServiceException",
      serviceError(500, "ServiceException", "The Lambda service met an internal error"),
    ),
    lose_callback: onCallbacks("Drops a callback call before Lambda sees it", { drop: true }),
    lose_callback_answer: onCallbacks("Carries out a callback call, then drops its answer", { effect: LOSE_ANSWER }),
  },
};
