/** What every kind of agent may set. */
export interface AgentOptions {
  /** The runtime name in the ARNs that it answers. An agent without one answers all other ARNs. */
  name?: string | undefined;
  /** Variables to add to the environment of its processes. */
  env?: Record<string, string> | undefined;
  /** Seconds without work after which a session ends. 900 by default, or `maxLifetime` if that is less. */
  idleRuntimeSessionTimeout?: number | undefined;
  /** Seconds after which a session ends, even a busy one. 28,800 by default. */
  maxLifetime?: number | undefined;
  /** Seconds of real time that a new process has to answer its first ping. 60 by default. */
  startTimeout?: number | undefined;
}

/** A job handler, served by this package's worker. */
interface ModuleAgent extends AgentOptions {
  /** The path or URL of the module whose default export is the handler. */
  module: string | URL;
}

/** Any program that serves `/ping` and `/invocations` on 127.0.0.1, at the port in its `PORT` variable. */
interface CommandAgent extends AgentOptions {
  /** A line for the shell, or a program and its arguments. */
  command: string | readonly string[];
}

/** A server that is already running. All sessions share it, and the emulator never ends it. */
interface UrlAgent extends AgentOptions {
  /** The URL below which it serves `/ping` and `/invocations`. */
  url: string | URL;
}

/** What answers InvokeAgentRuntime. */
export type Agent = ModuleAgent | CommandAgent | UrlAgent;
