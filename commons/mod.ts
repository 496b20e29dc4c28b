/**
 * What the other modules share: the logger, the wire types, and an adapter for Oak.
 *
 * @module
 */
export type { FetchHandler } from "./fetch_handler.ts";
export type { Logger } from "./logger.ts";
