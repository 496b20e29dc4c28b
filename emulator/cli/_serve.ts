import process from "node:process";
import type { Flags } from "./_flags.ts";
import { aborted, interruptible } from "./_interruption.ts";
import { limitHeap } from "./_limit_heap.ts";
import { prettyLine } from "./_log_formats.ts";
import { start } from "./_start.ts";

/** The `serve` command. */
export function serve(flags: Flags): Promise<number> {
  return interruptible(async (signal) => {
    const server = await start(flags, {
      defaultPort: 8796,
      pretty: (entry) => prettyLine(new Date(entry.at).toISOString().slice(11, 23), entry),
    });
    const hasAgent = flags.agent || flags["agent-command"] || flags["agent-url"];
    const env = { ...server.env, ...(hasAgent && { AGENT_RUNTIME_ARN: server.agentRuntimeArn() }) };
    const exports = Object.entries(env).map(([name, value]) => `export ${name}=${shellWord(value)}\n`);
    process.stdout.write(
      `# Listening on ${server.url}, with the inspector at ${server.url}/__admin/ui\n${exports.join("")}`,
    );

    limitHeap();
    await aborted(signal);
    await server.close();
    return 0;
  });
}

function shellWord(text: string): string {
  return /^[\w./:-]+$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`;
}
