import type { FetchHandler } from "../../commons/fetch_handler.ts";
import type { SwaigAction, SwmlDocument } from "../../commons/swaig_reply.ts";
import type { SwaigReport } from "../../commons/swaig_requests.ts";
import type { Clock } from "../core/clock.ts";

/** Options of `simulateCall`. */
export interface SimulatedCallOptions {
  /** A document with an `amazon_bedrock` verb, or its JSON. */
  swml: SwmlDocument | string;
  /**
   * Gets every request, in place of the document's hosts. A URL with no path keeps each of the document's paths.
   * The credentials are those in the document's URL, unless this one has its own.
   */
  webhook: FetchHandler | string | URL;
  /** Who is calling. The default is the number `+15555550100`, with no name. */
  caller?: { number?: string; name?: string };
  /** Where the dates come from. The default is the real time. */
  clock?: Pick<Clock, "now">;
}

/** A phone call in which the test plays the model. */
export interface SimulatedCall {
  /** The `call_id`. */
  readonly id: string;
  /** `"active"` until an action transfers the call or hangs up, or the test ends it. */
  readonly state: "active" | "transferred" | "ended";
  /** The call's `global_data`. */
  readonly globalData: Record<string, unknown>;
  /** The scripts that actions have run, transfers included. */
  readonly executed: readonly SwmlDocument[];
  /** What Bedrock would ignore with no error, of the document and the replies so far: `"say"`, `"SWAIG.includes"`. */
  readonly ignored: readonly string[];
  /** The `meta_data` that a tool would get now. */
  metaData(name: string): Record<string, unknown>;
  /** Adds a line to the transcript in the report. */
  say(role: "user" | "assistant", content: string): void;
  /** Calls a tool, and applies the reply. Gives the text that the model reads, and what was and was not executed. */
  callTool(
    name: string,
    args?: Record<string, unknown>,
  ): Promise<{ response: string | undefined; actions: SwaigAction[]; ignored: string[] }>;
  /** Ends the call, and sends the report if the document has a `post_prompt_url`. `summary` answers the post prompt. */
  end(summary?: string | Record<string, unknown>): Promise<SwaigReport>;
}
