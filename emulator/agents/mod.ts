export type * from "./action_group.ts";
