/**
 * The agent's side of a durable job: accept it, keep the session and the callback alive, and report the outcome.
 *
 * @module
 */
export { type AgentcoreWorker, createAgentcoreWorker } from "./create_agentcore_worker.ts";
export type { AgentcoreJobContext, AgentcoreJobHandler } from "./job_handler.ts";
export { type AgentcoreWorkerServer, startAgentcoreWorker } from "./start_agentcore_worker.ts";
export type { AgentcoreWorkerOptions } from "./worker_options.ts";
