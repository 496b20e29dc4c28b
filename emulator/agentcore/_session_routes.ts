import { SESSION_HEADER } from "../../commons/_job.ts";
import { json, type Route } from "../core/_route.ts";
import { ServiceError } from "../core/_service_error.ts";
import { addressOf } from "./_address.ts";
import { invoke } from "./_invoke.ts";
import type { Sessions } from "./_sessions.ts";

/** AgentCore Runtime's operations. */
export const SESSION_ROUTES: readonly Route<{ sessions: Sessions }>[] = [
  {
    operation: "InvokeAgentRuntime",
    method: "POST",
    path: "/runtimes/*arn/invocations",
    handle: (exchange, { sessions }) => invoke(exchange, sessions),
  },
  {
    operation: "StopRuntimeSession",
    method: "POST",
    path: "/runtimes/*arn/stopruntimesession",
    async handle(exchange, { sessions }) {
      const address = addressOf(exchange);
      const { runtimeSessionId } = address;
      const session = await sessions.find(address);
      if (!session) {
        throw new ServiceError(
          404,
          "ResourceNotFoundException",
          `Session "${runtimeSessionId}" has ended or never began`,
        );
      }
      session.end("stopped");
      return json({}, 200, { [SESSION_HEADER]: runtimeSessionId });
    },
  },
];
