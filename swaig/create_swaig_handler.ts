import { MAX_TIMER_MS } from "../commons/_max_timer.ts";
import { readBody } from "../commons/_read_body.ts";
import type { Logger } from "../commons/logger.ts";
import type { SwaigReport, SwaigToolCall } from "../commons/swaig_requests.ts";
import { unknownTool } from "../tool/_call_tool.ts";
import { prepareTools } from "../tool/_prepare_tool.ts";
import type { Tool } from "../tool/define_tool.ts";
import { answerToolCall } from "./_answer_tool_call.ts";
import { checkCredentials, checkSignature, faultInCredentials, Refusal } from "./_guard.ts";
import { parseRequest } from "./_parse_request.ts";
import type { SwaigCredentials, SwaigSignature } from "./swaig_auth.ts";

/** Options of {@linkcode createSwaigHandler}. */
export interface SwaigHandlerOptions {
  /** The tools to serve. */
  tools: readonly Tool[];
  /** The credentials that each request must have, or `false` if something else guards the webhook. */
  auth: SwaigCredentials | false;
  /** Also requires SignalWire's signature. SignalWire documents this agent's requests as unsigned, so try it first. */
  signature?: SwaigSignature;
  /** Gets the end-of-call report. If it throws, the answer is a 500. */
  onReport?(report: SwaigReport): unknown;
  /** How long a tool may take before its signal aborts and the model is told. The default is 25,000. */
  timeoutMs?: number;
  /** Gets the errors that the model does not see, and refused requests. The default is `console`. */
  logger?: Logger;
}

// A report holds the transcript twice; an hour of speech is about 60 KB.
const MAX_BODY_BYTES = 8 * 1024 * 1024;

const REFUSAL_HEADERS: Record<number, Record<string, string>> = {
  401: { "www-authenticate": 'Basic realm="SWAIG", charset="UTF-8"' },
  405: { allow: "POST" },
};

/**
 * Makes the webhook for SignalWire's `amazon_bedrock` agent: its tool calls and its end-of-call report.
 *
 * @example
 * ```ts
 * import { createSwaigHandler } from "@scope/bedrock-agentcore/swaig";
 * import { defineTool } from "@scope/bedrock-agentcore/tool";
 *
 * const now = defineTool({ name: "now", description: "Tells the time.", run: () => new Date() });
 * const handler = createSwaigHandler({ tools: [now], auth: { username: "agent", password: "secret" } });
 * ```
 */
export function createSwaigHandler(options: SwaigHandlerOptions): (request: Request) => Promise<Response> {
  const fault = faultInOptions(options);
  if (fault) throw new TypeError(`Cannot create the SWAIG handler: ${fault}`);
  const { auth, signature, onReport, timeoutMs = 25_000, logger = console } = options;
  const tools = prepareTools(options.tools);

  async function admit(request: Request): Promise<SwaigToolCall | SwaigReport> {
    if (auth) checkCredentials(request, auth);
    if (request.method !== "POST") throw new Refusal(405, `its method must be POST, not "${request.method}"`);
    if (!/^(application|text)\/json\s*(;|$)/i.test(request.headers.get("content-type") ?? "")) {
      throw new Refusal(400, 'its content type must be "application/json" or "text/json"');
    }
    const body = await readBody(request, MAX_BODY_BYTES).catch(() => {
      throw new Refusal(400, "its body cannot be read");
    });
    if (!body) throw new Refusal(413, `its body is over the limit of ${MAX_BODY_BYTES} bytes`);
    if (signature) checkSignature(request, body, signature);
    return parseRequest(body);
  }

  async function answerReport(report: SwaigReport): Promise<Response> {
    try {
      await onReport?.(report);
      return Response.json({});
    } catch (error) {
      logger.error("Cannot take the end-of-call report: onReport failed", { error, callId: report.call_id });
      return Response.json({ error: "Cannot take the report: the webhook failed" }, { status: 500 });
    }
  }

  return async (request) => {
    let event: SwaigToolCall | SwaigReport;
    try {
      event = await admit(request);
    } catch (refusal) {
      if (!(refusal instanceof Refusal)) throw refusal;
      const { status, message } = refusal;
      const error = `Cannot accept the request: ${message}`;
      logger.warn(error, { status });
      return Response.json({ error }, { status, headers: REFUSAL_HEADERS[status] ?? {} });
    }
    if (event.content_disposition === "agent.summary") return answerReport(event);

    // Whatever becomes of a tool, the status is 200: after a 5xx SignalWire may run it again.
    const tool = tools.get(event.function);
    return Response.json(
      tool
        ? await answerToolCall(tool, event, timeoutMs, logger)
        : { response: unknownTool(event.function, logger).text },
    );
  };
}

function faultInOptions({ auth, signature, timeoutMs }: SwaigHandlerOptions): string | undefined {
  if (!auth && auth !== false) return "auth must be { username, password }, or false for an open webhook";
  if (signature && !signature.key) return "signature.key must be a string that is not empty";
  if (timeoutMs !== undefined && !(timeoutMs > 0 && timeoutMs <= MAX_TIMER_MS)) {
    return `timeoutMs must be from 1 to ${MAX_TIMER_MS}, not "${timeoutMs}"`;
  }
  return auth ? faultInCredentials(auth) : undefined;
}
