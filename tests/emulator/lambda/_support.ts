import { LambdaClient } from "@aws-sdk/client-lambda";
import type { TestContext } from "node:test";
import type { ServerNamespace } from "../../../emulator/mod.ts";
import { until } from "../../_support.ts";

export const FUNCTION = new URL("./fixtures/function.ts", import.meta.url);
export const BARE = new URL("./fixtures/bare.ts", import.meta.url);
export const HOUR = 3_600_000;

export function lambdaClient(t: TestContext, { clientConfig }: ServerNamespace): LambdaClient {
  const client = new LambdaClient({ ...clientConfig, maxAttempts: 1 });
  t.after(() => client.destroy());
  return client;
}

/** Starts the fixture function, and resolves once it has suspended. */
export async function suspend(server: ServerNamespace, event: object, options = {}) {
  const index = server.executions().length;
  const ended = server.runFunction(FUNCTION, event, options);
  const current = () => server.executions()[index]!;
  await until(() => current()?.invocations[0]?.status === "SUSPENDED");
  return { ended, current, CallbackId: current().operations[0]?.callbackId };
}

/** What `assert.rejects` should find in an AWS client's error. */
export function refusal(name: string, status: number, message: RegExp) {
  return (error: Error & { $metadata: { httpStatusCode: number } }) => {
    if (error.name === name && error.$metadata.httpStatusCode === status && message.test(error.message)) return true;
    throw error;
  };
}
