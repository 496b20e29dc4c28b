import { isRecord } from "../commons/_is_record.ts";
import type { SwaigAction, SwaigReply } from "../commons/swaig_reply.ts";
import type { SwaigToolCall } from "../commons/swaig_requests.ts";
import { callTool, type ErrorLogger, type Outcome } from "../tool/_call_tool.ts";
import type { PreparedTool } from "../tool/_prepare_tool.ts";

// In the order in which they are sent: `transfer` counts only if it comes before `SWML`.
const ACTIONS = ["transfer", "SWML", "set_global_data", "unset_global_data", "set_meta_data", "unset_meta_data"];

/** Runs a tool within its time, and gives a reply that has only what Bedrock acts on. */
export async function answerToolCall(
  prepared: PreparedTool,
  event: SwaigToolCall,
  timeoutMs: number,
  logger: ErrorLogger,
): Promise<SwaigReply> {
  const { name } = prepared.tool;
  const drop = (what: string) => logger.error(`Cannot send ${what} from tool "${name}": amazon_bedrock ignores it`);
  const actions: SwaigAction[] = [];
  let response: string | undefined;

  function reply(given: SwaigReply): void {
    if (!isRecord(given)) throw new TypeError('Cannot reply: expected an object with "response" or "action"');
    // Copying now fails the tool, rather than the request, if the reply is not JSON.
    const { response: text, action = [], ...rest } = JSON.parse(JSON.stringify(given));
    for (const key of Object.keys(rest)) drop(`"${key}" beside "response" and "action"`);
    if (typeof text === "string") response = text;
    else if (text !== undefined) drop('a "response" that is not a string');
    for (const item of [action].flat()) actions.push(...executable(item, drop));
  }

  const controller = new AbortController();
  const { signal } = controller;
  let timer: ReturnType<typeof setTimeout> | undefined;
  const timeout = new Promise<undefined>((resolve) => timer = setTimeout(() => resolve(undefined), timeoutMs));
  const call = callTool(prepared, event.argument.parsed[0] ?? {}, { surface: "swaig", event, signal, reply }, logger);
  const outcome = await Promise.race([call, timeout]).finally(() => clearTimeout(timer));

  if (!outcome) {
    const message = `Tool "${name}" timed out after ${timeoutMs} ms`;
    controller.abort(new DOMException(message, "TimeoutError"));
    logger.error(message);
    return { response: `The tool ${name} took too long, and may not have finished.` };
  }
  if (outcome.status === "failed") return { response: outcome.text };
  if (looksLikeReply(outcome)) {
    logger.error(
      `Tool "${name}" returned a SWAIG reply or action, which the model gets as data: pass it to context.reply()`,
    );
  }
  return {
    response: outcome.status === "done" ? response ?? outcome.text : outcome.text,
    ...(actions.length > 0 && { action: actions }),
  };
}

/** What Bedrock would execute of an action: one action, or none. */
function executable(action: unknown, drop: (what: string) => void): SwaigAction[] {
  if (!isRecord(action)) {
    drop("an action that is not an object");
    return [];
  }
  for (const key of Object.keys(action)) if (!ACTIONS.includes(key)) drop(`the action "${key}"`);
  let keys = ACTIONS.filter((key) => key in action);
  if ("transfer" in action && (typeof action.transfer !== "boolean" || !("SWML" in action))) {
    drop('a "transfer" that is not a boolean beside "SWML"');
    keys = keys.filter((key) => key !== "transfer");
  }
  return keys.length > 0 ? [Object.fromEntries(keys.map((key) => [key, action[key]]))] : [];
}

/** Whether a result is a reply or an action, as a handler for SignalWire's own SDK would return. */
function looksLikeReply({ value }: Outcome): boolean {
  if (isRecord(value) && "response" in value && ("post_process" in value || value.action instanceof Object)) {
    return true;
  }
  // A `transfer` alone may well be data, such as a payment.
  return [isRecord(value) && value.action || value].flat()
    .some((item) => isRecord(item) && ACTIONS.some((key) => key !== "transfer" && key in item));
}
