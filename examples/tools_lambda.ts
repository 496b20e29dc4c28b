// The shop's tools as a Lambda function, for a Bedrock Agents action group or an AgentCore Gateway target.
import { createLambdaHandler } from "../resolver/mod.ts";
import { tools } from "./tools.ts";

export const handler = createLambdaHandler({ tools });
