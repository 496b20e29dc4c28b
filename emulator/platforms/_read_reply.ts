import { cut } from "../../commons/_cut.ts";
import { isRecord } from "../../commons/_is_record.ts";
import type { SwaigAction } from "../../commons/swaig_reply.ts";

/** A tool's reply, split into what Bedrock reads and what it ignores. */
export interface ReadReply {
  response: string | undefined;
  actions: SwaigAction[];
  ignored: string[];
}

const isKeys = (value: unknown) => [value].flat().every((key) => typeof key === "string");

/** The actions that Bedrock executes, and the values that each takes. */
const ACTIONS = new Map<string, (value: unknown, action: Record<string, unknown>) => boolean>([
  ["transfer", (value, action) => typeof value === "boolean" && "SWML" in action],
  ["SWML", (value) => isRecord(value) || typeof value === "string"],
  ["set_global_data", isRecord],
  ["unset_global_data", isKeys],
  ["set_meta_data", isRecord],
  ["unset_meta_data", isKeys],
]);

/** Reads a webhook's reply as the `amazon_bedrock` agent does. */
export function readReply(text: string, name: string): ReadReply {
  const { response, action = [], ...rest } = parse(text, name);
  const ignored = Object.keys(rest);
  if (response !== undefined && typeof response !== "string") ignored.push("response");

  const actions: SwaigAction[] = [];
  for (const item of [action].flat()) {
    if (!isRecord(item)) {
      ignored.push("action");
      continue;
    }
    const kept: Record<string, unknown> = {};
    for (const [key, value] of Object.entries(item)) {
      if (ACTIONS.get(key)?.(value, item)) kept[key] = value;
      else ignored.push(key);
    }
    if (Object.keys(kept).length > 0) actions.push(kept);
  }
  return { response: typeof response === "string" ? response : undefined, actions, ignored };
}

function parse(text: string, name: string): Record<string, unknown> {
  try {
    const reply: unknown = JSON.parse(text);
    if (isRecord(reply)) return reply;
  } catch {
    // Reported below, as any other reply that is not an object.
  }
  throw new Error(`Cannot call tool "${name}": the reply is not a JSON object: "${cut(text, 200)}"`);
}
