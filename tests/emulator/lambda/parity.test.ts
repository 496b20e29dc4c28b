import {
  SendDurableExecutionCallbackFailureCommand,
  SendDurableExecutionCallbackSuccessCommand,
} from "@aws-sdk/client-lambda";
import { LocalDurableTestRunner, WaitingOperationStatus } from "@aws/durable-execution-sdk-js-testing";
import assert from "node:assert/strict";
import { test } from "node:test";
import { startEmulator, until } from "../../_support.ts";
import { lambdaClient } from "./_support.ts";
import { handler, PORTABLE } from "./fixtures/portable.ts";

const REFUSAL = { ErrorType: "Refused", ErrorMessage: "No", ErrorData: '{"by":"me"}' };
const byId = (a: { id: string | undefined }, b: { id: string | undefined }) => a.id!.localeCompare(b.id!);
const plain = (value: unknown) => JSON.parse(JSON.stringify(value));

/** The runner records no type for a timeout, where we record its kind. */
function errorOf(status: string | undefined, type: unknown, message: unknown, data: unknown) {
  return message === undefined ? undefined : { type: status === "TIMED_OUT" ? undefined : type, message, data };
}

async function onRunner(name: string) {
  const runner = new LocalDurableTestRunner({ handlerFunction: handler });
  const ended = runner.run({ payload: { name } });
  if (name === "accepted" || name === "refused") {
    const callback = runner.getOperation("approval");
    await callback.waitForData(name === "accepted" ? WaitingOperationStatus.SUBMITTED : WaitingOperationStatus.STARTED);
    await (name === "accepted" ? callback.sendCallbackSuccess("yes") : callback.sendCallbackFailure(REFUSAL));
  }
  const execution = await ended;
  const status = execution.getStatus();
  const error = status === "FAILED" ? execution.getError() : undefined;
  return plain({
    status,
    result: error ? undefined : execution.getResult(),
    error: errorOf(status, error?.errorType, error?.errorMessage, error?.errorData),
    operations: execution.getOperations().map((operation) => {
      const { Id, ParentId, Name, Type, SubType, Status, ...details } = operation.getOperationData()!;
      const { Result, Error } = details.StepDetails ?? details.ContextDetails ?? details.CallbackDetails ?? {};
      return {
        ...{ id: Id, parentId: ParentId, name: Name, type: Type, subType: SubType, status: Status },
        attempts: details.StepDetails?.Attempt,
        result: !Result ? undefined : Result === "yes" ? Result : JSON.parse(Result),
        error: errorOf(Status, Error?.ErrorType, Error?.ErrorMessage, Error?.ErrorData),
      };
    }).sort(byId),
  });
}

test("runFunction() gives the results and operation trees of AWS's LocalDurableTestRunner", async (t) => {
  // The runner's `skipTime` would fake this process's timers, the emulator's among them. So all its runs go at once.
  await LocalDurableTestRunner.setupTestEnvironment({ skipTime: false });
  t.after(() => LocalDurableTestRunner.teardownTestEnvironment());
  const names = Object.keys(PORTABLE);
  const expected = await Promise.all(names.map(onRunner));

  const server = await startEmulator(t);
  const client = lambdaClient(t, server);
  for (const [index, name] of names.entries()) {
    const ended = server.runFunction(new URL("./fixtures/portable.ts", import.meta.url), { name });
    if (name === "accepted" || name === "refused") {
      const CallbackId = await until(() =>
        server.executions()[index]?.operations.find((o) => o.callbackId)?.callbackId
      );
      if (name === "refused") {
        await client.send(new SendDurableExecutionCallbackFailureCommand({ CallbackId, Error: REFUSAL }));
      } else await client.send(new SendDurableExecutionCallbackSuccessCommand({ CallbackId, Result: "yes" }));
    }
    const { status, result, error, operations } = await ended;
    const actual = {
      status,
      result,
      error,
      operations: operations.map(({ id, parentId, name, type, subType, status, attempts, result, error }) => ({
        ...{ id, parentId, name, type, subType, status, attempts, result },
        error: errorOf(status, error?.type, error?.message, error?.data),
      })).sort(byId),
    };
    assert.deepEqual({ [name]: plain(actual) }, { [name]: expected[index] });
  }
});
