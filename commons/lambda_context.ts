/** The second argument of a Lambda handler. It and `Context` of `@types/aws-lambda` are assignable to each other. */
export interface LambdaContext {
  /** The id of this invocation. */
  awsRequestId: string;
  /** The function's name. */
  functionName: string;
  /** The function's version. */
  functionVersion: string;
  /** The ARN by which the function was invoked. */
  invokedFunctionArn: string;
  /** The function's memory. */
  memoryLimitInMB: string;
  /** The function's log group. */
  logGroupName: string;
  /** This instance's log stream. */
  logStreamName: string;
  /** Whether a handler that takes a callback waits for an empty event loop. */
  callbackWaitsForEmptyEventLoop: boolean;
  /** What the caller sent beside the event. AgentCore Gateway sets only `custom`. */
  // deno-lint-ignore no-explicit-any
  clientContext?: { custom?: any; client: any; env: any } | undefined;
  /** The Cognito identity of a mobile caller. */
  identity?: { cognitoIdentityId: string; cognitoIdentityPoolId: string } | undefined;
  /** The tenant, where the function isolates tenants. */
  tenantId?: string | undefined;
  /** The time left before Lambda ends the invocation. */
  getRemainingTimeInMillis(): number;
  /** @deprecated Return or throw instead. */
  done(error?: Error, result?: unknown): void;
  /** @deprecated Throw instead. */
  fail(error: Error | string): void;
  /** @deprecated Return instead. */
  succeed(result: unknown): void;
}
