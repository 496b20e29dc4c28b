import type {
  BedrockAgentFunctionEvent,
  BedrockAgentFunctionResponse,
  KnowledgeBasesConfiguration,
  ResponseState,
} from "../commons/lambda_events.ts";
import { functionReply } from "./_envelope.ts";

/**
 * A reply that a Powertools-style handler spells out in full. It inherits nothing from the event.
 *
 * @example
 * ```ts
 * import { BedrockFunctionResponse } from "@scope/bedrock-agentcore/resolver";
 *
 * const reply = new BedrockFunctionResponse({ body: "Which city?", responseState: "REPROMPT" });
 * ```
 */
export class BedrockFunctionResponse {
  /** What the model reads, as it is. */
  readonly body: string;
  /** Absent for success. */
  readonly responseState: ResponseState | undefined;
  /** The session's attributes; `{}` by default. */
  readonly sessionAttributes: BedrockAgentFunctionEvent["sessionAttributes"];
  /** The turn's attributes; `{}` by default. */
  readonly promptSessionAttributes: BedrockAgentFunctionEvent["promptSessionAttributes"];
  /** How the agent is to query its knowledge bases. */
  readonly knowledgeBasesConfiguration: KnowledgeBasesConfiguration | undefined;

  /** Takes the fields as they are, with no check. */
  constructor(
    { body, responseState, sessionAttributes = {}, promptSessionAttributes = {}, knowledgeBasesConfiguration }: {
      body: string;
      responseState?: ResponseState | undefined;
      sessionAttributes?: BedrockAgentFunctionEvent["sessionAttributes"] | undefined;
      promptSessionAttributes?: BedrockAgentFunctionEvent["promptSessionAttributes"] | undefined;
      knowledgeBasesConfiguration?: KnowledgeBasesConfiguration | undefined;
    },
  ) {
    this.body = body;
    this.responseState = responseState;
    this.sessionAttributes = sessionAttributes;
    this.promptSessionAttributes = promptSessionAttributes;
    this.knowledgeBasesConfiguration = knowledgeBasesConfiguration;
  }

  /** Writes the envelope that Bedrock Agents expects. */
  build({ actionGroup, func }: { actionGroup: string; func: string }): BedrockAgentFunctionResponse {
    return functionReply(actionGroup, func, this.body, this.responseState, this);
  }
}
