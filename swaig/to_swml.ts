import type { SwmlDocument } from "../commons/swaig_reply.ts";
import { describe, describeWithConfirmation, limitsInWords } from "../tool/_describe.ts";
import { type Dialect, toPlainSchema } from "../tool/_plain_schema.ts";
import { type PreparedTool, writeTools } from "../tool/_prepare_tool.ts";
import type { Tool } from "../tool/define_tool.ts";
import { faultInCredentials } from "./_guard.ts";
import type { SwaigCredentials } from "./swaig_auth.ts";

/** A section of a prompt, in SignalWire's prompt object model. */
export interface SwmlPromptSection {
  /** The heading. */
  title?: string;
  /** The text. */
  body?: string;
  /** A list after the text. */
  bullets?: string[];
  /** Sections within this one. */
  subsections?: SwmlPromptSection[];
  /** Numbers the section. */
  numbered?: boolean;
  /** Numbers the list. */
  numberedBullets?: boolean;
}

/** Options of {@linkcode toSwml}. */
export interface SwmlOptions {
  /** The agent's instructions. */
  prompt: string | SwmlPromptSection[];
  /** The tools that the agent may call. */
  tools: readonly Tool[];
  /** The public URL of the `createSwaigHandler` webhook. It gets the tool calls and the report. */
  webhookUrl: string | URL;
  /** The webhook's credentials. They go into its URL, so the document becomes a secret. */
  auth?: SwaigCredentials | false;
  /** The agent's voice. SignalWire's default is `matthew`. */
  voice?: "tiffany" | "matthew" | "amy" | "lupe" | "carlos";
  /** From 0 to 1.5. */
  temperature?: number;
  /** From 0 to 1. */
  topP?: number;
  /** What to ask the model when the call ends. The answer is in the report. */
  postPrompt?: string | SwmlPromptSection[];
  /** The call's first `global_data`. */
  globalData?: Record<string, unknown>;
  /** Gives all the tools one `meta_data`. By default each has its own. */
  metaDataToken?: string;
  /** The verb's `params`, as they are. Timeouts are in milliseconds; `hard_stop_time` is text such as `"2m"`. */
  params?: {
    attention_timeout?: number;
    inactivity_timeout?: number;
    hard_stop_time?: string;
    hard_stop_prompt?: string;
    video_talking_file?: string;
    video_idle_file?: string;
    video_listening_file?: string;
  };
}

const RESERVED_NAMES = ["start_hook", "stop_hook", "startup_hook", "hangup_hook", "summarize_conversation"];

const DIALECT: Dialect = {
  keywords: ["enum", "default", "pattern", "nullable"],
  mixed: (shape, _depth, write) =>
    shape.branches &&
    {
      anyOf: shape.branches.map((branch) => write(shape.nullable ? { ...branch, nullable: true } : branch)),
      ...describe(shape.description, limitsInWords(shape)),
    },
};

/**
 * Writes the SWML document that starts an `amazon_bedrock` agent with these tools.
 *
 * @example
 * ```ts
 * import { toSwml } from "@scope/bedrock-agentcore/swaig";
 * import { defineTool } from "@scope/bedrock-agentcore/tool";
 *
 * const now = defineTool({ name: "now", description: "Tells the time.", run: () => new Date() });
 * const swml = toSwml({ prompt: "You are a speaking clock.", tools: [now], webhookUrl: "https://example.com/swaig" });
 * ```
 */
export function toSwml(options: SwmlOptions): SwmlDocument {
  const fault = faultInOptions(options);
  if (fault) throw new TypeError(`Cannot write the SWML document: ${fault}`);
  const { prompt, tools, auth, voice, temperature, topP, postPrompt, globalData, metaDataToken, params } = options;

  const url = new URL(options.webhookUrl);
  if (auth) {
    url.username = encodeURIComponent(auth.username);
    url.password = encodeURIComponent(auth.password);
  }
  const functions = tools?.length === 0 ? [] : writeTools(tools, "SWAIG", (tool) => toFunction(tool, metaDataToken));
  const agent = {
    prompt: { ...toPrompt(prompt), voice_id: voice, temperature, top_p: topP },
    post_prompt: postPrompt && toPrompt(postPrompt),
    post_prompt_url: url.href,
    global_data: globalData,
    params,
    SWAIG: { defaults: { web_hook_url: url.href }, functions },
  };
  // The round trip drops the options that were not given.
  return JSON.parse(JSON.stringify({ version: "1.0.0", sections: { main: [{ amazon_bedrock: agent }] } }));
}

function toPrompt(prompt: string | SwmlPromptSection[]): object {
  return typeof prompt === "string" ? { text: prompt } : { pom: prompt };
}

function toFunction({ tool, shape }: PreparedTool, token: string | undefined): object {
  if (RESERVED_NAMES.includes(tool.name)) throw new Error("SignalWire reserves that name");
  if (!/^[a-zA-Z_]\w*$/.test(tool.name)) {
    throw new Error('the name may have only letters, digits and "_", and must not start with a digit');
  }
  const { properties, required } = toPlainSchema(shape, DIALECT);
  const parameters = { type: "object", properties, required };
  return { function: tool.name, description: describeWithConfirmation(tool), parameters, meta_data_token: token };
}

function faultInOptions({ prompt, webhookUrl, auth, temperature, topP }: SwmlOptions): string | undefined {
  if (!prompt?.length) return "prompt must not be empty";
  // The URL is not quoted, since it may hold the password.
  if (!/^https?:/i.test(String(webhookUrl)) || !URL.canParse(webhookUrl)) return "webhookUrl must be an http(s) URL";
  return outOfRange("temperature", temperature, 1.5) ?? outOfRange("topP", topP, 1) ??
    (auth ? faultInCredentials(auth) : undefined);
}

function outOfRange(name: string, value: number | undefined, max: number): string | undefined {
  return value === undefined || value >= 0 && value <= max
    ? undefined
    : `${name} must be from 0 to ${max}, not "${value}"`;
}
