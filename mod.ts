/**
 * Durable jobs, tools and an offline emulator for agents on Amazon Bedrock.
 *
 * This entry point has everything. In code that you deploy, import from a subpath such as
 * `@scope/bedrock-agentcore/worker`, which loads only that module.
 *
 * @module
 */
export * from "./commons/mod.ts";
export * from "./emulator/mod.ts";
export * from "./operation/mod.ts";
export * from "./resolver/mod.ts";
export * from "./swaig/mod.ts";
export * from "./tool/mod.ts";
export * from "./worker/mod.ts";
