import { createHash } from "node:crypto";
import * as v from "valibot";
import { isRecord } from "../../commons/_is_record.ts";
import type { SwmlDocument } from "../../commons/swaig_reply.ts";
import { check, InputError } from "../core/_check.ts";

/** What a simulated call needs of an `amazon_bedrock` verb. */
export interface VoiceAgent {
  prompt: string;
  globalData: Record<string, unknown>;
  reportUrl: string | undefined;
  functions: Map<string, VoiceFunction>;
  /** The keys that Bedrock ignores. */
  ignored: string[];
}

export interface VoiceFunction {
  url: string | undefined;
  active: boolean;
  token: string;
  metaData: Record<string, unknown>;
}

// The URL is not quoted, since it may hold the password.
const Url = v.optional(v.pipe(v.string(), v.url("must be a URL")));
const Data = v.optional(v.custom<Record<string, unknown>>(isRecord, "must be an object"), {});

const Tool = v.looseObject({
  function: v.string(),
  description: v.string(),
  parameters: v.optional(v.unknown()),
  web_hook_url: Url,
  active: v.optional(v.boolean(), true),
  meta_data: Data,
  meta_data_token: v.optional(v.string()),
  data_map: v.optional(v.unknown()),
});
const Defaults = v.looseObject({ web_hook_url: Url });
const Swaig = v.looseObject({ defaults: v.optional(Defaults, {}), functions: v.optional(v.array(Tool), []) });
const Prompt = v.looseObject({
  text: v.optional(v.string()),
  pom: v.optional(v.array(v.unknown())),
  temperature: v.optional(v.unknown()),
  top_p: v.optional(v.unknown()),
  voice_id: v.optional(v.unknown()),
});
const Verb = v.looseObject({
  prompt: Prompt,
  params: v.optional(v.unknown()),
  global_data: Data,
  post_prompt: v.optional(v.unknown()),
  post_prompt_url: Url,
  SWAIG: v.optional(Swaig, {}),
});
const Document = v.looseObject({ sections: v.looseObject({ main: v.array(v.unknown()) }) });

/** Checks a document, given as an object or as JSON, and copies it. */
export function parseSwml(swml: unknown, root: string): SwmlDocument {
  let document: unknown;
  try {
    // Trimming drops a file's byte order mark.
    document = JSON.parse(typeof swml === "string" ? swml.trim() : JSON.stringify(swml));
  } catch {
    throw new InputError(`${root}: must be a SWML document, or its JSON`);
  }
  check(Document, document, root);
  return document as SwmlDocument;
}

/** Reads the first `amazon_bedrock` verb of a document. */
export function readAgent(swml: unknown): VoiceAgent {
  const verbs: unknown[] = Object.values(parseSwml(swml, "swml").sections).flat();
  const found = verbs.filter(isRecord).find((verb) => "amazon_bedrock" in verb);
  if (!found) throw new InputError('swml: has no "amazon_bedrock" verb');
  const verb = check(Verb, found.amazon_bedrock, "amazon_bedrock");
  const { defaults, functions } = verb.SWAIG;

  return {
    prompt: verb.prompt.text ?? JSON.stringify(verb.prompt.pom ?? []),
    globalData: verb.global_data,
    reportUrl: verb.post_prompt_url,
    functions: new Map(functions.map((entry) => [entry.function, {
      // A data map runs on SignalWire, and calls no webhook.
      url: entry.data_map ? undefined : entry.web_hook_url ?? defaults.web_hook_url,
      active: entry.active,
      token: entry.meta_data_token ?? createHash("md5").update(entry.function).digest("hex"),
      metaData: entry.meta_data,
    }])),
    ignored: [
      ...unknownKeys(verb, Verb, ""),
      ...unknownKeys(verb.prompt, Prompt, "prompt."),
      ...unknownKeys(verb.SWAIG, Swaig, "SWAIG."),
      ...unknownKeys(defaults, Defaults, "SWAIG.defaults."),
      ...functions.flatMap((entry, index) => unknownKeys(entry, Tool, `SWAIG.functions[${index}].`)),
    ],
  };
}

function unknownKeys(value: object, { entries }: { entries: object }, prefix: string): string[] {
  return Object.keys(value).filter((key) => !Object.hasOwn(entries, key)).map((key) => prefix + key);
}
