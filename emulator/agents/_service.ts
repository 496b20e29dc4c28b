import * as v from "valibot";
import { check } from "../core/_check.ts";
import type { Exchange } from "../core/_exchange.ts";
import type { Reply, Route } from "../core/_route.ts";
import type { Models } from "../models/_service.ts";
import type { AgentRuntime } from "./_agent_runtime.ts";
import { type Group, parseGroups } from "./_parse_groups.ts";
import type { ActionGroupControl, ActionGroupOptions } from "./action_group.ts";

const SECONDS = "must be a number over 0";
const IDLE_TTL = v.optional(v.pipe(v.number(SECONDS), v.gtValue(0, SECONDS)), 600);

/** A namespace's Bedrock Agents. The operation loads on first use, so that other tests do not pay for it. */
export class BedrockAgents {
  groups: Group[];
  readonly #models: Models;
  readonly #agentcore: { arn(): string };
  readonly #idleTtlMs: number;
  #runtime: AgentRuntime | undefined;

  constructor(models: Models, agentcore: { arn(): string }, options: ActionGroupOptions) {
    this.groups = parseGroups(options.actionGroups ?? []);
    this.#models = models;
    this.#agentcore = agentcore;
    this.#idleTtlMs = check(IDLE_TTL, options.idleSessionTTLInSeconds, "idleSessionTTLInSeconds") * 1000;
  }

  async invoke(exchange: Exchange): Promise<Reply> {
    if (!this.#runtime) {
      const { AgentRuntime } = await import("./_agent_runtime.ts");
      this.#runtime ??= new AgentRuntime(this.#models, this.#agentcore, this.#idleTtlMs);
    }
    return await this.#runtime.invoke(exchange, this.groups);
  }

  /** May be called twice. */
  async close(): Promise<void> {
    await this.#runtime?.close();
  }
}

/** The operations of the Bedrock Agents runtime. */
export const AGENT_ROUTES: readonly Route<{ bedrockAgents: BedrockAgents }>[] = [{
  operation: "InvokeAgent",
  method: "POST",
  path: "/agents/:agentId/agentAliases/:agentAliasId/sessions/:sessionId/text",
  handle: (exchange, { bedrockAgents }) => bedrockAgents.invoke(exchange),
}];

/** The public controls of whichever agents `agents` gives at the time. */
export function actionGroupControl(agents: () => BedrockAgents): ActionGroupControl {
  return { putActionGroups: (actionGroups) => void (agents().groups = parseGroups(actionGroups)) };
}
