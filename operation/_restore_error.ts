import { ChildContextError, type DurableOperationError } from "@aws/durable-execution-sdk-js";
import {
  AgentcoreDeliveryError,
  AgentcoreError,
  AgentcoreJobFailedError,
  AgentcoreSessionLostError,
  AgentcoreTimeoutError,
} from "./errors.ts";

const CLASSES = new Map<string | undefined, new (message: string, fields: never) => AgentcoreError>(Object.entries({
  AgentcoreError,
  AgentcoreDeliveryError,
  AgentcoreJobFailedError,
  AgentcoreSessionLostError,
  AgentcoreTimeoutError,
}));

/**
 * Rebuilds one of our errors from what its checkpoint holds, on the first run and on replay alike. Any other error is
 * wrapped as in every child context.
 */
export function restoreError(recorded: DurableOperationError): DurableOperationError {
  const Class = CLASSES.get(recorded.cause?.name);
  if (!Class || recorded.errorData === undefined) return new ChildContextError(recorded.message, recorded);
  return new Class(recorded.message, JSON.parse(recorded.errorData) as never);
}
