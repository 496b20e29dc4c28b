export * from "./agent.ts";
export * from "./session.ts";
