import { WORKER_PORT_VARIABLE } from "../commons/_job.ts";

/** The routes have no authentication, so only AgentCore's own network gets more than loopback. */
export function chooseAddress(
  env: Record<string, string | undefined>,
  port?: number | string,
  host?: string,
): { port: number; host: string } {
  const emulatorPort = env[WORKER_PORT_VARIABLE] || undefined;
  const inAgentcore = env.AGENTCORE_RUNTIME_URL !== undefined && emulatorPort === undefined;
  const chosen = String(port ?? emulatorPort ?? 8080);
  if (!/^\d+$/.test(chosen) || Number(chosen) > 65_535) {
    const source = port === undefined ? WORKER_PORT_VARIABLE : "the port";
    throw new RangeError(`Cannot start the worker: ${source} must be a whole number up to 65535, not "${chosen}"`);
  }
  return { port: Number(chosen), host: host || (inAgentcore ? "0.0.0.0" : "127.0.0.1") };
}
