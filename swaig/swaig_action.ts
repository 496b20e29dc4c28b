import type { SwaigAction, SwmlDocument } from "../commons/swaig_reply.ts";

/**
 * The actions that the `amazon_bedrock` agent executes, for a tool's `context.reply()`.
 *
 * @example
 * ```ts
 * import { swaigAction } from "@scope/bedrock-agentcore/swaig";
 * import { defineTool } from "@scope/bedrock-agentcore/tool";
 *
 * defineTool({
 *   name: "get_a_person",
 *   description: "Hands the call to the front desk.",
 *   run(_input, context) {
 *     if (context.surface === "swaig") context.reply({ action: swaigAction.transfer("+15555550101") });
 *     return "Tell the caller that you are putting them through.";
 *   },
 * });
 * ```
 */
export const swaigAction: {
  /** Runs a script, after which the agent resumes. */
  swml(document: SwmlDocument | string): SwaigAction;
  /** Ends the agent, and hands the call to a phone number, a SIP address or a script. */
  transfer(to: string | SwmlDocument): SwaigAction;
  /** Sets keys of the data that all tools of the call share. */
  setGlobalData(data: Record<string, unknown>): SwaigAction;
  /** Removes keys of the data that all tools of the call share. */
  unsetGlobalData(...keys: string[]): SwaigAction;
  /** Sets keys of this tool's own data. */
  setMetaData(data: Record<string, unknown>): SwaigAction;
  /** Removes keys of this tool's own data. */
  unsetMetaData(...keys: string[]): SwaigAction;
} = {
  swml: (document) => ({ SWML: document }),
  transfer(to) {
    // The agent would leave the call, with nobody to take it.
    if (!to) throw new TypeError(`Cannot transfer the call: expected a number, a SIP address or a script, not "${to}"`);
    const SWML = typeof to === "string" ? { version: "1.0.0", sections: { main: [{ connect: { to } }] } } : to;
    return { transfer: true, SWML };
  },
  setGlobalData: (data) => ({ set_global_data: data }),
  unsetGlobalData: (...keys) => ({ unset_global_data: keys }),
  setMetaData: (data) => ({ set_meta_data: data }),
  unsetMetaData: (...keys) => ({ unset_meta_data: keys }),
};
