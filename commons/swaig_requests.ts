/** What every request from SignalWire's `amazon_bedrock` agent holds. Dates are Unix microseconds. */
export interface SwaigRequest {
  /** A field of the body, apart from the HTTP header. */
  content_type: "text/json";
  /** The call's id. */
  call_id: string;
  /** The same as `call_id`. */
  ai_session_id: string;
  /** `"bedrock"` by default. */
  app_name: string;
  /** `"voice"`. */
  conversation_type: string;
  /** The data that every tool of the call shares. */
  global_data: Record<string, unknown>;
  /** The SignalWire project. */
  project_id?: string;
  /** The SignalWire space. */
  space_id?: string;
  /** The conversation, if it has an id. */
  conversation_id?: string;
  /** The caller's name. */
  caller_id_name?: string;
  /** The caller's number. */
  caller_id_number?: string;
  /** When the call began. */
  call_start_date?: number;
  /** When the call was answered; 0 if it was not. */
  call_answer_date?: number;
  /** When the call ended; 0 while it is up. */
  call_end_date?: number;
  /** When the agent started. */
  ai_start_date?: number;
  /** When the agent stopped; absent while it runs. */
  ai_end_date?: number;
  /** Figures for each of the agent's answers, with times in seconds. */
  times?: {
    response: string;
    response_word_count: number;
    answer_time: number;
    token_time: number;
    tokens: number;
    avg_tps: number;
    tps: number;
  }[];
  /** The SWML script's variables. */
  SWMLVars?: Record<string, unknown>;
  /** The call as the SWML script sees it. */
  SWMLCall?: Record<string, unknown>;
}

/** A tool call from SignalWire's `amazon_bedrock` agent. */
export interface SwaigToolCall extends SwaigRequest {
  /** The same for every tool call. */
  action: "fetch_conversation";
  /** Marks a tool call. */
  content_disposition: "agent.function";
  /** The tool's name. */
  function: string;
  /** The model's arguments: as it wrote them, and each JSON object found in that. */
  argument: { parsed: Record<string, unknown>[]; raw: string };
  /** The caller, or `""`. */
  caller_id: string;
  /** The data of the tools that have this `meta_data_token`. */
  meta_data: Record<string, unknown>;
  /** The scope of `meta_data`. It is no secret: by default it is the MD5 of the tool's name. */
  meta_data_token: string;
}

/** One message of a call's transcript. */
export interface SwaigLogEntry {
  /** Who spoke. */
  role: "system" | "user" | "assistant";
  /** What was said. */
  content: string;
  /** When, in Unix microseconds. */
  timestamp?: number;
  /** The tools that the agent called. */
  tool_calls?: Record<string, unknown>[];
  /** SignalWire may add more. */
  [key: string]: unknown;
}

/** The end-of-call report of SignalWire's `amazon_bedrock` agent. The totals appear once the agent has stopped. */
export interface SwaigReport extends SwaigRequest {
  /** The same for every report. */
  action: "post_conversation";
  /** Marks a report. */
  content_disposition: "agent.summary";
  /** The transcript. */
  call_log: SwaigLogEntry[];
  /** The same as `call_log`. */
  raw_call_log: SwaigLogEntry[];
  /** The answer to the post prompt: each JSON object in it, all of it, and what is left without the JSON. */
  post_prompt_data: { parsed: Record<string, unknown>[]; raw: string; substituted?: string };
  /** The summary as text. */
  conversation_summary: string;
  /** Always empty for this agent. */
  swaig_log: unknown[];
  /** How long the agent ran; at least 1. */
  total_minutes?: number;
  /** Tokens into the model. */
  total_input_tokens?: number;
  /** Tokens out of the model. */
  total_output_tokens?: number;
  /** Input tokens on the wire. */
  total_wire_input_tokens?: number;
  /** Input tokens on the wire, per minute. */
  total_wire_input_tokens_per_minute?: number;
  /** Output tokens on the wire. */
  total_wire_output_tokens?: number;
  /** Output tokens on the wire, per minute. */
  total_wire_output_tokens_per_minute?: number;
  /** Characters spoken. */
  total_tts_chars?: number;
  /** Characters spoken, per minute. */
  total_tts_chars_per_min?: number;
  /** Minutes of speech recognition. */
  total_asr_minutes?: number;
  /** The cost factor of speech recognition. */
  total_asr_cost_factor?: number;
}
