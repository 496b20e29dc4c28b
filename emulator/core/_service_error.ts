/** An error that an AWS service answers with. Throw it anywhere below a route. */
export class ServiceError extends Error {
  override readonly name: string;
  readonly status: number;

  /** @param name The exception's name in the service's model, such as `ThrottlingException`. */
  constructor(status: number, name: string, message: string) {
    super(message);
    this.name = name;
    this.status = status;
  }
}

/** The refusal of a bad request, in Bedrock's and AgentCore's words. */
export function invalid(message: string): ServiceError {
  return new ServiceError(400, "ValidationException", message);
}
