export type * from "./model_call.ts";
export type * from "./model_control.ts";
export type * from "./model_settings.ts";
export type * from "./script.ts";
export type * from "./script_turn.ts";
