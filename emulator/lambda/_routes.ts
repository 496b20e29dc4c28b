import { InputError } from "../core/_check.ts";
import type { Exchange } from "../core/_exchange.ts";
import { json, type Route } from "../core/_route.ts";
import { ServiceError } from "../core/_service_error.ts";
import type { Executions } from "./_executions.ts";
import { invalidParameter } from "./_invalid_parameter.ts";
import type { Lambda } from "./_lambda.ts";

type LambdaRoute = Route<{ executions: Executions }>;

const EXECUTIONS_PATH = "/2025-12-01/durable-executions";
export const CALLBACKS_PATH = "/2025-12-01/durable-execution-callbacks";

function route(
  operation: string,
  method: LambdaRoute["method"],
  path: string,
  answer: (lambda: Lambda, id: string, exchange: Exchange) => unknown,
): LambdaRoute {
  return {
    operation,
    method,
    path,
    async handle(exchange, { executions }) {
      try {
        return json(await answer(await executions.lambda(), exchange.params.id!, exchange) ?? {});
      } catch (error) {
        // The shared readers refuse in Bedrock's words.
        const refused = error instanceof InputError ||
          (error instanceof ServiceError && error.name === "ValidationException");
        throw refused ? invalidParameter(error.message) : error;
      }
    },
  };
}

function unsupported(method: LambdaRoute["method"]): LambdaRoute {
  return {
    operation: "UnsupportedLambdaOperation",
    method,
    // Each of Lambda's paths starts with the date of its API version.
    path: String.raw`/20\d\d-\d\d-\d\d/*rest`,
    handle({ path }) {
      const reason = "of Lambda, the emulator has only the checkpoint, state and callback APIs";
      throw new ServiceError(404, "UnknownOperationException", `${method} ${path} is not supported: ${reason}`);
    },
  };
}

/** Lambda's operations. Each reads its whole body first, so that it acts on the state of one moment. */
export const EXECUTION_ROUTES: readonly LambdaRoute[] = [
  route("CheckpointDurableExecution", "POST", `${EXECUTIONS_PATH}/:id/checkpoint`, async (lambda, arn, exchange) => {
    const body = await exchange.json();
    return lambda.execution(arn, exchange.ids).checkpoints.accept(body);
  }),
  route(
    "GetDurableExecutionState",
    "GET",
    `${EXECUTIONS_PATH}/:id/state`,
    (lambda, arn, { ids, query }) => lambda.execution(arn, ids).checkpoints.state(Object.fromEntries(query)),
  ),
  route(
    "SendDurableExecutionCallbackSuccess",
    "POST",
    `${CALLBACKS_PATH}/:id/succeed`,
    async (lambda, id, exchange) => {
      const result = await exchange.bytes();
      lambda.callback(id, exchange.ids).succeed(result);
    },
  ),
  route("SendDurableExecutionCallbackFailure", "POST", `${CALLBACKS_PATH}/:id/fail`, async (lambda, id, exchange) => {
    const error = await exchange.bytes();
    lambda.callback(id, exchange.ids).fail(error);
  }),
  route(
    "SendDurableExecutionCallbackHeartbeat",
    "POST",
    `${CALLBACKS_PATH}/:id/heartbeat`,
    (lambda, id, { ids }) => lambda.callback(id, ids).heartbeat(),
  ),
  ...(["GET", "POST", "PUT", "DELETE"] as const).map(unsupported),
];
