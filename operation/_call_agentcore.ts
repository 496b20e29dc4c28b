import type * as AgentcoreSdk from "@aws-sdk/client-bedrock-agentcore";
import type { DurableContext } from "@aws/durable-execution-sdk-js";
import { MAX_TIMER_MS } from "../commons/_max_timer.ts";
import type { Runtime } from "./_arguments.ts";

/** The end of an invocation is kept free, so that a call that is cut off can still checkpoint its retry. */
const RESERVE_MS = 10_000;
const MIN_CALL_MS = 1000;

const clients = new Map<string, AgentcoreSdk.BedrockAgentCoreClient>();

/** What one call to AgentCore needs. */
export interface Call {
  sdk: typeof AgentcoreSdk;
  client: NonNullable<Runtime["client"]>;
  abortSignal: AbortSignal;
}

/** Makes a call, and cuts it off with a retryable `TimeoutError` 10 s before the invocation ends. */
export async function callAgentcore<T>(
  context: DurableContext,
  runtime: Runtime,
  operation: string,
  send: (call: Call) => Promise<T>,
): Promise<T> {
  const sdk = await import("@aws-sdk/client-bedrock-agentcore");
  const remaining = context.lambdaContext.getRemainingTimeInMillis();
  if (remaining < RESERVE_MS + MIN_CALL_MS) {
    throw timeoutError(
      `${operation} was not started: it needs 11 s of the invocation, and ${remaining} ms remain. ` +
        "Give the function a longer timeout",
    );
  }

  const client = runtime.client ?? defaultClient(sdk, runtime);
  const controller = new AbortController();
  let timer: ReturnType<typeof setTimeout> | undefined;
  // An abort surfaces as a different error in each phase of a call, so ours wins a race instead.
  const deadline = new Promise<never>((_, reject) => {
    timer = setTimeout(() => {
      reject(timeoutError(`${operation} was cut off 10 s before the end of the invocation`));
      controller.abort();
    }, Math.min(remaining - RESERVE_MS, MAX_TIMER_MS));
  });
  try {
    return await Promise.race([deadline, send({ sdk, client, abortSignal: controller.signal })]);
  } finally {
    clearTimeout(timer);
  }
}

function defaultClient(sdk: typeof AgentcoreSdk, runtime: Runtime): AgentcoreSdk.BedrockAgentCoreClient {
  const region = runtime.agentRuntimeArn.split(":")[3] || runtime.functionRegion;
  if (!clients.has(region)) clients.set(region, new sdk.BedrockAgentCoreClient({ region }));
  return clients.get(region)!;
}

function timeoutError(message: string): Error {
  return Object.assign(new Error(message), { name: "TimeoutError", $retryable: {} });
}
