/**
 * The durable function's side of a job: hand it to an agent in AgentCore Runtime, suspend, and resume with its result.
 *
 * @module
 */
export * from "./agentcore.ts";
export { type AgentcoreSession, agentcoreSession } from "./agentcore_session.ts";
export type * from "./config.ts";
export * from "./errors.ts";
