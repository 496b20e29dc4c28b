export * from "./execution.ts";
export * from "./execution_control.ts";
