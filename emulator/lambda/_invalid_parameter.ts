import { ServiceError } from "../core/_service_error.ts";

/** The refusal of a bad request, in Lambda's words. */
export function invalidParameter(message: string): ServiceError {
  return new ServiceError(400, "InvalidParameterValueException", message);
}
