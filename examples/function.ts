// The durable function: it hands a customer's request to the agent, and costs nothing while the agent works.
import process from "node:process";
import { withDurableExecution } from "@aws/durable-execution-sdk-js";
import { agentcore } from "../operation/mod.ts";
import type { Answer } from "./agent.ts";

export const handler = withDurableExecution((request: { message: string }, context) =>
  agentcore<Answer>(context, "support", request, {
    agentRuntimeArn: process.env.AGENT_RUNTIME_ARN!,
    timeout: { minutes: 30 },
    heartbeatTimeout: { seconds: 60 },
  })
);
