/**
 * One definition of a tool, for every surface that calls tools, and its form in a Converse loop. `resolver` serves
 * the same tools behind Lambda, and `swaig` on a phone call.
 *
 * @module
 */
export * from "./define_tool.ts";
export * from "./run_tool_uses.ts";
export * from "./to_tool_config.ts";
export type * from "./tool_context.ts";
export * from "./tool_error.ts";
