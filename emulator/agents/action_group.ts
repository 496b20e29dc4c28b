import type { LambdaContext } from "../../commons/lambda_context.ts";
import type { BedrockAgentFunctionEvent, BedrockAgentOpenApiEvent } from "../../commons/lambda_events.ts";

/** What every kind of action group may set. Without a schema, a group takes any tool, as a function. */
export interface ActionGroupBase {
  /** The `actionGroup` of its events. */
  name: string;
  /** Its functions, as CreateAgentActionGroup takes them. */
  functionSchema?: {
    functions: readonly {
      name: string | undefined;
      description?: string | undefined;
      parameters?:
        | Record<string, { type: string | undefined; description?: string | undefined; required?: boolean | undefined }>
        | undefined;
      requireConfirmation?: string | undefined;
    }[];
  } | undefined;
  /** Its OpenAPI document, or that document's JSON as CreateAgentActionGroup takes it. */
  apiSchema?: { openapi: string; paths: object } | { payload: string } | undefined;
  /** How arrays and objects are written: as JSON (the default), or as `[{sku=A1}]`. Agents send both. */
  format?: "json" | "unquoted" | undefined;
}

/** What an action group with a Lambda handler may set. */
export interface LambdaActionGroupBase extends ActionGroupBase {
  /** The limit of each invocation, in real seconds, up to the default of 900. */
  timeoutSeconds?: number | undefined;
  /** The largest reply, as JSON. 6 MiB by default; the former limit was 25 KiB. */
  maxResponseBytes?: number | undefined;
}

/** An action group whose handler runs in the emulator's own process. */
export interface HandlerActionGroup extends LambdaActionGroupBase {
  /** Gets an OpenAPI event if the group has an `apiSchema`, and else a function event. */
  handler(event: BedrockAgentFunctionEvent<string> & BedrockAgentOpenApiEvent, context: LambdaContext): unknown;
}

/** An action group whose handler runs in a process of its own, where AWS clients reach the namespace. */
export interface ModuleActionGroup extends LambdaActionGroupBase {
  /** A path from the working directory, or a URL. */
  module: string | URL;
  /** The name of the export. `handler` by default. */
  handler?: string | undefined;
  /** Variables for the process, on top of the emulator's. */
  env?: Record<string, string> | undefined;
}

/** An action group whose tools the caller of InvokeAgent runs. */
export interface ReturnControlActionGroup extends ActionGroupBase {
  /** Stands for `customControl: "RETURN_CONTROL"`. */
  returnControl: true;
}

/** Tools that InvokeAgent calls when a script says so. */
export type ActionGroup = HandlerActionGroup | ModuleActionGroup | ReturnControlActionGroup;

/** The options for Bedrock Agents. */
export interface ActionGroupOptions {
  /** The tools of every agent that InvokeAgent names. */
  actionGroups?: readonly ActionGroup[] | undefined;
  /** Seconds without a call after which InvokeAgent forgets a session. 600 by default. */
  idleSessionTTLInSeconds?: number | undefined;
}

/** A namespace's action groups. */
export interface ActionGroupControl {
  /** Replaces them all, until the next reset. */
  putActionGroups(actionGroups: readonly ActionGroup[]): void;
}
