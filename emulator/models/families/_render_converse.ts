import { type Answer, type AnswerBlock, deltasOf, REASONING_SIGNATURE } from "../_answer.ts";
import type { StreamEvent } from "../stream/_stream_event.ts";

/** How the streams that are shaped like Converse's differ from each other. */
export interface EventStyle {
  /** `opened` is `chunked` after an empty delta, as Claude sends it. */
  toolInput: "whole" | "chunked" | "opened";
  signsReasoning: boolean;
}

/** The `output` of a body that is shaped like Converse's. */
export function converseOutput({ blocks }: Answer): object {
  return { message: { role: "assistant", content: blocks.map(renderBlock) } };
}

function renderBlock(block: AnswerBlock): object {
  switch (block.type) {
    case "text":
      return { text: block.text };
    case "reasoning":
      return { reasoningContent: { reasoningText: { text: block.text, signature: REASONING_SIGNATURE } } };
    case "toolUse":
      return { toolUse: { toolUseId: block.id, name: block.name, input: block.input } };
    case "toolResult":
      return { toolResult: { toolUseId: block.id, content: block.content, status: "success" } };
  }
}

/** The events of a stream that is shaped like Converse's. */
export function* converseEvents(
  answer: Answer,
  style: EventStyle,
  metadata: Record<string, unknown>,
): Generator<StreamEvent> {
  yield { type: "messageStart", body: { role: "assistant" } };
  for (const [contentBlockIndex, block] of answer.blocks.entries()) {
    const start = (start: object): StreamEvent => ({ type: "contentBlockStart", body: { contentBlockIndex, start } });
    const delta = (delta: object, isContent = true): StreamEvent => ({
      type: "contentBlockDelta",
      body: { contentBlockIndex, delta },
      delta: isContent,
    });

    if (block.type === "text") {
      for (const text of deltasOf(block, answer)) yield delta({ text });
    } else if (block.type === "reasoning") {
      for (const text of deltasOf(block, answer)) yield delta({ reasoningContent: { text } });
      if (style.signsReasoning) yield delta({ reasoningContent: { signature: REASONING_SIGNATURE } }, false);
    } else if (block.type === "toolUse") {
      yield start({ toolUse: { toolUseId: block.id, name: block.name } });
      if (style.toolInput === "opened") yield delta({ toolUse: { input: "" } }, false);
      const inputs = style.toolInput === "whole" ? [JSON.stringify(block.input)] : deltasOf(block, answer);
      for (const input of inputs) yield delta({ toolUse: { input } });
    } else {
      yield start({ toolResult: { toolUseId: block.id, status: "success" } });
      yield delta({ toolResult: block.content });
    }
    yield { type: "contentBlockStop", body: { contentBlockIndex } };
  }
  yield { type: "messageStop", body: { stopReason: answer.stopReason } };
  yield { type: "metadata", body: metadata };
}
