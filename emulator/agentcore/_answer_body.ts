import type { IncomingMessage } from "node:http";

/** Enough to take in a short answer whole, so that its call ends even if nobody reads it. */
const READ_AHEAD_CHUNKS = 16;

/** Passes an agent's answer on as it comes. Calls `onEnd` when it is over: complete, broken or cancelled. */
export function relay(answer: IncomingMessage, onEnd: () => void): ReadableStream<Uint8Array> {
  const chunks = answer[Symbol.asyncIterator]();
  return new ReadableStream({
    async pull(controller): Promise<void> {
      const { done, value } = await chunks.next().catch((error) => {
        onEnd();
        throw error;
      });
      if (!done) return controller.enqueue(value);
      onEnd();
      controller.close();
    },
    cancel: onEnd,
  }, { highWaterMark: READ_AHEAD_CHUNKS });
}

/** Discards an agent's answer, and gives a body that stays silent until it is cancelled or `call` aborts. */
export function stall(answer: IncomingMessage, call: AbortSignal, onEnd: () => void): ReadableStream<Uint8Array> {
  answer.resume();
  return new ReadableStream({
    start: (controller) => call.addEventListener("abort", () => controller.error(call.reason)),
    cancel: onEnd,
  });
}
