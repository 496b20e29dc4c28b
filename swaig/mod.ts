/**
 * Tools on a phone call: the webhook for SignalWire's `amazon_bedrock` voice agent, and the SWML document that points
 * the agent at it.
 *
 * @module
 */
export type { SwaigAction, SwaigReply, SwmlDocument } from "../commons/swaig_reply.ts";
export type { SwaigReport, SwaigToolCall } from "../commons/swaig_requests.ts";
export * from "./create_swaig_handler.ts";
export * from "./swaig_action.ts";
export type * from "./swaig_auth.ts";
export * from "./to_swml.ts";
