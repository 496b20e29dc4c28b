/**
 * Bedrock's models and agents, AgentCore Runtime and Lambda durable executions, offline and on one port. Unmodified
 * AWS clients reach it through their endpoint setting. No model runs: each answer is a script's, or a fixed default.
 *
 * @module
 */
export type { Agent, AgentOptions, Session } from "./agentcore/mod.ts";
export type { ActionGroup } from "./agents/mod.ts";
export type { Clock, Duration, Instant } from "./core/clock.ts";
export type { JournalEntry, JournalQuery, Metrics } from "./core/journal_entry.ts";
export type { LogEntry } from "./core/log_entry.ts";
export { createRuntime, type EmulatorRuntime } from "./create_runtime.ts";
export { createServer, type EmulatorServer, type ServerNamespace, type ServerOptions } from "./create_server.ts";
export type { EmulatorOptions } from "./emulator_options.ts";
export type { ActiveFault, FaultRule } from "./faults/fault_rule.ts";
export type { Execution, ExecutionOperation, RunFunctionOptions } from "./lambda/mod.ts";
export type {
  ModelCall,
  ModelFault,
  ModelStats,
  Script,
  ScriptMatch,
  ScriptToolUse,
  ScriptTurn,
} from "./models/mod.ts";
export type { Connection, Namespace } from "./namespace.ts";
export * from "./platforms/mod.ts";
export type { Settings } from "./settings.ts";
