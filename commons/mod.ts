/**
 * What the other modules share: the logger, the wire types, and an adapter for Oak.
 *
 * @module
 */
export type { FetchHandler } from "./fetch_handler.ts";
export type { Logger } from "./logger.ts";
export type * from "./json_value.ts";
export type * from "./lambda_context.ts";
export type * from "./lambda_events.ts";
export * from "./oak_middleware.ts";
export type * from "./swaig_reply.ts";
export type * from "./swaig_requests.ts";
