/**
 * Bedrock's models and agents, AgentCore Runtime and Lambda durable executions, offline and on one port. Unmodified
 * AWS clients reach it through their endpoint setting. No model runs: each answer is a script's, or a fixed default.
 *
 * @module
 */
export * from "./agentcore/mod.ts";
export * from "./agents/mod.ts";
export * from "./core/clock.ts";
export * from "./core/journal_entry.ts";
export * from "./core/log_entry.ts";
export * from "./create_runtime.ts";
export * from "./create_server.ts";
export * from "./emulator_options.ts";
export * from "./faults/fault_rule.ts";
export * from "./lambda/mod.ts";
export * from "./models/mod.ts";
export * from "./namespace.ts";
export * from "./platforms/mod.ts";
export * from "./settings.ts";
