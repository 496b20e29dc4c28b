import { isRecord } from "../commons/_is_record.ts";
import type { SwaigReport, SwaigToolCall } from "../commons/swaig_requests.ts";
import { Refusal } from "./_guard.ts";

const AI_REPORT_FIELDS = ["call_timeline", "previous_contexts", "hard_timeout", "call_ended_by", "ai_id_tag"];

/** Tells a tool call from a report, and refuses anything else. */
export function parseRequest(bytes: Uint8Array): SwaigToolCall | SwaigReport {
  let body: unknown;
  try {
    body = JSON.parse(new TextDecoder().decode(bytes));
  } catch {
    throw new Refusal(400, "its body is not valid JSON");
  }
  if (!isRecord(body)) throw new Refusal(400, "its body is not a JSON object");

  // `action` cannot tell: the `ai` verb uses the same two values.
  if (body.content_disposition === "agent.summary") return body as unknown as SwaigReport;
  if (body.content_disposition === "agent.function") return parseToolCall(body);
  if (body.content_type === "text/swaig" || AI_REPORT_FIELDS.some((field) => field in body)) {
    throw new Refusal(400, 'it comes from the "ai" verb, and this webhook serves only the "amazon_bedrock" verb');
  }
  throw new Refusal(
    400,
    'content_disposition must be "agent.function" or "agent.summary", as from the "amazon_bedrock" verb (not "ai")',
  );
}

function parseToolCall(body: Record<string, unknown>): SwaigToolCall {
  if (typeof body.function !== "string") throw new Refusal(400, "function must be a string");
  if (!isRecord(body.argument) || !Array.isArray(body.argument.parsed)) {
    throw new Refusal(400, "argument.parsed must be an array");
  }
  return body as unknown as SwaigToolCall;
}
