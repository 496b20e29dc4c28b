// The shop's tools as a SignalWire webhook. With SWAIG_PASSWORD set, run `deno serve -E` or `bun` on this file.
import process from "node:process";
import { createSwaigHandler } from "../swaig/mod.ts";
import { tools } from "./tools.ts";

export default {
  fetch: createSwaigHandler({
    tools,
    auth: { username: "shop", password: process.env.SWAIG_PASSWORD ?? "" },
    onReport: (report) => console.log(`Call ${report.call_id} ended: ${JSON.stringify(report.conversation_summary)}`),
  }),
};
