import type { Agent } from "./agent.ts";

/** One life of an AgentCore Runtime session. Its times are the namespace's, in epoch milliseconds. */
export interface Session {
  /** The ID that the caller chose. After the session ends, the same ID starts another. */
  runtimeSessionId: string;
  /** The runtime name in the ARN. */
  agent: string;
  /** The endpoint that the caller named, or `DEFAULT`. */
  qualifier: string;
  /** `busy` while a call is in flight, or the last ping was `HealthyBusy` or stalled. */
  state: "starting" | "idle" | "busy" | "ended";
  /** The ID of its process and process group. An agent given by URL has none. */
  pid?: number;
  /** How many requests were sent to its `/invocations`. */
  invocations: number;
  /** When its first call came. */
  startedAt: number;
  /** The moment from which its idle timeout counts. */
  lastActiveAt: number;
  /** When it ended. */
  endedAt?: number;
  /** Why it ended. */
  endReason?: "stopped" | "idle" | "maxLifetime" | "exited" | "startFailed" | "killed" | "replaced" | "closed";
}

/** How AgentCore Runtime behaves. */
export interface SessionSettings {
  /** How many sessions may live at once. One more gets `ServiceQuotaExceededException`. 64 by default. */
  maxSessions: number;
  /** How often each session is pinged. 2,000 by default. */
  pingIntervalMs: number;
}

/** What AgentCore Runtime starts with. */
export interface SessionOptions {
  /** The agents that answer InvokeAgentRuntime. */
  agents?: readonly Agent[] | undefined;
}

/** The controls of a namespace's AgentCore Runtime. */
export interface SessionControl {
  /** The live sessions, oldest first. With `ended`, the last 200 that have ended come before them. */
  sessions(query?: { ended?: boolean | undefined }): Session[];
  /** An ARN that reaches the agent of that name. By default that of the unnamed agent, or else of the first. */
  agentRuntimeArn(name?: string): string;
  /** Kills a session's process without warning, as a crash would. Resolves when the process is gone. */
  killSession(runtimeSessionId: string): Promise<void>;
  /** Kills a session's process and starts a fresh one under the same ID. Resolves when that one is ready. */
  replaceSession(runtimeSessionId: string): Promise<void>;
}
