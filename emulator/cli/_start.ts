import process from "node:process";
import { isRecord } from "../../commons/_is_record.ts";
import { messageOf } from "../../commons/_message_of.ts";
import type { Agent } from "../agentcore/mod.ts";
import type { ActionGroup } from "../agents/mod.ts";
import { DEFAULT_NAMESPACE } from "../core/_namespace_name.ts";
import type { LogEntry } from "../core/log_entry.ts";
import { createServer, type EmulatorServer, type ServerOptions } from "../create_server.ts";
import { CHOICES } from "../models/_service.ts";
import type { Settings } from "../settings.ts";
import { type Flags, oneOf, wholeNumber } from "./_flags.ts";
import { readJson } from "./_read_json.ts";
import { loadScripts, watchScripts } from "./_scripts_file.ts";

/** What differs between the commands. */
export interface Start {
  defaultPort: number;
  /** An entry for `--log pretty`, or `undefined` to leave it out. */
  pretty(entry: LogEntry): string | undefined;
}

/** Starts the server that the flags describe. */
export async function start(flags: Flags, { defaultPort, pretty }: Start): Promise<EmulatorServer> {
  const format = oneOf("log", flags.log ?? "pretty", ["pretty", "json", "off"]);
  function onLog(entry: LogEntry): void {
    const line = format === "json" ? JSON.stringify(entry) : pretty(entry);
    if (line !== undefined) process.stderr.write(`${line}\n`);
  }
  const options: ServerOptions = {
    port: flags.port === undefined ? defaultPort : wholeNumber("port", flags.port, 65_535),
    host: flags.host || undefined,
    seed: wholeNumber("seed", flags.seed ?? (process.env.MOCKINGBIRD_SEED || "0"), Number.MAX_SAFE_INTEGER),
    adminKey: flags["admin-key"] ?? process.env.MOCKINGBIRD_ADMIN_KEY,
    agents: agentsOf(flags),
    actionGroups: await Promise.all((flags["action-group"] ?? []).map(named).map(actionGroupOf)),
    settings: settingsOf(flags),
    onLog: format === "off" ? undefined : onLog,
    scripts: flags.scripts === undefined ? undefined : await loadScripts(flags.scripts),
  };
  const server = await createServer(options).catch((error) => {
    if (error.code !== "EADDRINUSE") throw error;
    throw new Error(`Cannot listen on port ${options.port}: it is in use, so choose another with --port`);
  });
  if (!flags.watch || flags.scripts === undefined) return server;

  const log = (level: LogEntry["level"], message: string): void =>
    options.onLog?.({ at: server.clock.now(), namespace: DEFAULT_NAMESPACE, level, source: "model", message });
  const unwatch = watchScripts(flags.scripts, (scripts) => {
    // New namespaces and resets read the options again.
    options.scripts = scripts;
    for (const name of server.runtime.namespaces()) server.runtime.instance(name).putScripts(scripts);
    log("info", `Reloaded "${flags.scripts}"`);
  }, (error) => log("error", `${messageOf(error)}. The last good scripts stay`));
  return { ...server, close: () => server.close().finally(unwatch) };
}

function agentsOf(flags: Flags): Agent[] {
  return [
    ...(flags.agent ?? []).map(named).map(([name, module]) => ({ ...name, module })),
    ...(flags["agent-url"] ?? []).map(named).map(([name, url]) => ({ ...name, url })),
    // A command has no NAME= form, since the shell gives that a meaning of its own.
    ...(flags["agent-command"] === undefined ? [] : [{ command: flags["agent-command"] }]),
  ];
}

/** The server checks the fields. */
async function actionGroupOf([name, file]: ReturnType<typeof named>): Promise<ActionGroup> {
  try {
    const fields = /\.json$/i.test(file) ? await readJson(file) : { module: file };
    if (!isRecord(fields)) throw new Error("it must hold one object");
    return { name: "tools", ...fields, ...name } as ActionGroup;
  } catch (cause) {
    throw new Error(`Cannot load an action group from "${file}": ${messageOf(cause)}`, { cause });
  }
}

function named(text: string): [{ name?: string }, string] {
  const [, name, rest] = /^([\w-]+)=(.*)$/s.exec(text) ?? [];
  return name === undefined ? [{}, text] : [{ name }, rest!];
}

function settingsOf({ strict, defaults, validation, "default-text": defaultText }: Flags): Partial<Settings> {
  return {
    ...(strict && { strict }),
    ...(defaultText !== undefined && { defaultText }),
    ...(defaults !== undefined && { defaults: oneOf("defaults", defaults, CHOICES.defaults) }),
    ...(validation !== undefined && { validation: oneOf("validation", validation, CHOICES.validation) }),
  };
}
