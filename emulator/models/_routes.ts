import type { Exchange } from "../core/_exchange.ts";
import { lazy } from "../core/_lazy.ts";
import { json, type Reply, type Route } from "../core/_route.ts";
import { ServiceError } from "../core/_service_error.ts";
import type { Call } from "./_call.ts";
import type { Models } from "./_models.ts";
import { brief } from "./_text.ts";
import { converse } from "./operations/_converse.ts";
import { ScriptFailure } from "./scripts/_script_functions.ts";

/** What the Bedrock runtime puts after an error's name. Clients cut it off at the colon. */
const ERROR_SUFFIX = ":http://internal.amazon.com/coral/com.amazon.bedrock/";

type Handler = (exchange: Exchange, models: Models, operation: Call["operation"]) => Promise<Reply>;

function onFirstUse(load: () => Promise<Handler>): Handler {
  const handler = lazy(load);
  return async (...args) => await (await handler())(...args);
}

const invoke = onFirstUse(async () => (await import("./operations/_invoke.ts")).invoke);
const sonic = onFirstUse(async () => (await import("./operations/_sonic.ts")).sonic);
const countTokens = onFirstUse(async () => (await import("./operations/_count_tokens.ts")).countTokens);
const applyGuardrail = onFirstUse(async () => (await import("./operations/_apply_guardrail.ts")).applyGuardrail);
const invokeHarness = onFirstUse(async () => (await import("./operations/_invoke_harness.ts")).invokeHarness);

function route(operation: Call["operation"], path: string, handler: Handler): Route<{ models: Models }> {
  const suffix = operation === "InvokeHarness" ? "" : ERROR_SUFFIX;
  return {
    operation,
    method: "POST",
    path,
    async handle(exchange, { models }): Promise<Reply> {
      const { clock } = models.scope;
      if (clock.autoAdvanceMs > 0) clock.advance(clock.autoAdvanceMs);
      if (exchange.params.modelId) exchange.ids.modelId = brief(exchange.params.modelId);
      try {
        return await handler(exchange, models, operation);
      } catch (error) {
        if (!(error instanceof ServiceError)) throw error;
        if (!(error instanceof ScriptFailure)) throw new ServiceError(error.status, error.name + suffix, error.message);
        // The function's own words may quote the prompt, so they go to the client and not to the journal.
        exchange.miss = error.message;
        return json({ message: error.fullMessage }, error.status, { "x-amzn-errortype": error.name + suffix });
      }
    },
  };
}

/** The operations of the Bedrock runtime, and InvokeHarness. */
export const MODEL_ROUTES: readonly Route<{ models: Models }>[] = [
  route("Converse", "/model/*modelId/converse", converse),
  route("ConverseStream", "/model/*modelId/converse-stream", converse),
  route("InvokeModel", "/model/*modelId/invoke", invoke),
  route("InvokeModelWithResponseStream", "/model/*modelId/invoke-with-response-stream", invoke),
  {
    ...route("InvokeModelWithBidirectionalStream", "/model/*modelId/invoke-with-bidirectional-stream", sonic),
    duplex: true,
  },
  route("CountTokens", "/model/*modelId/count-tokens", countTokens),
  route("ApplyGuardrail", "/guardrail/*guardrailId/version/:version/apply", applyGuardrail),
  route("InvokeHarness", "/harnesses/invoke", invokeHarness),
];
