import type { Answer } from "../_answer.ts";
import { decodeMessages, decodeSystem, decodeToolConfig } from "./_decode_converse.ts";
import { decodeSampling, type Family } from "./_family.ts";
import { converseEvents, converseOutput } from "./_render_converse.ts";

function usageOf({ usage }: Answer): object {
  return {
    inputTokens: usage.inputTokens,
    outputTokens: usage.outputTokens,
    cacheReadInputTokenCount: usage.cacheReadInputTokens ?? 0,
    cacheWriteInputTokenCount: usage.cacheWriteInputTokens ?? 0,
  };
}

/** Amazon Nova, whose bodies are close to those of Converse. */
export const NOVA: Family = {
  decode(body) {
    const config = body.optional("inferenceConfig");
    const maxTokens = config?.optional("max_new_tokens") ? "max_new_tokens" : "maxTokens";
    return {
      format: "nova",
      system: decodeSystem(body.optional("system")),
      messages: decodeMessages(body.get("messages")),
      ...decodeToolConfig(body.optional("toolConfig")),
      ...decodeSampling(config, [maxTokens, "topP", "stopSequences"]),
    };
  },
  render: (answer) => ({
    output: converseOutput(answer),
    stopReason: answer.stopReason,
    usage: { ...usageOf(answer), totalTokens: answer.usage.totalTokens },
  }),
  *stream(answer) {
    const metadata = { usage: usageOf(answer), metrics: {}, trace: {} };
    for (const event of converseEvents(answer, { toolInput: "whole", signsReasoning: true }, metadata)) {
      yield { body: { [event.type]: event.body }, delta: event.delta ?? false };
    }
  },
};
