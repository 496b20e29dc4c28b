import { Buffer } from "node:buffer";
import { unescape } from "node:querystring";
import { cut } from "../../commons/_cut.ts";
import { messageOf } from "../../commons/_message_of.ts";
import type { SimulatedCallOptions } from "./simulated_call.ts";

/** Posts what SignalWire would post to `documentUrl`, and gives the text of a 2xx answer. `what` opens any error. */
export async function postToWebhook(
  webhook: SimulatedCallOptions["webhook"],
  documentUrl: string,
  body: object,
  what: string,
): Promise<string> {
  const declared = new URL(documentUrl);
  const url = new URL(typeof webhook === "function" ? declared : webhook);
  if (url.pathname === "/" && !url.search) Object.assign(url, { pathname: declared.pathname, search: declared.search });

  const headers = new Headers({ "content-type": "application/json" });
  const { username, password } = url.username ? url : declared;
  // Unlike decodeURIComponent, this takes a password with a bare "%".
  const credentials = unescape(`${username}:${password}`);
  if (username) headers.set("authorization", `Basic ${Buffer.from(credentials).toString("base64")}`);
  url.username = url.password = "";

  const request = new Request(url, { method: "POST", headers, body: JSON.stringify(body), redirect: "manual" });
  let response: Response;
  try {
    response = await (typeof webhook === "function" ? webhook(request) : fetch(request));
  } catch (cause) {
    throw new Error(`${what}: the webhook "${url}" gave no answer: ${messageOf(cause)}`, { cause });
  }
  const text = await response.text();
  if (!response.ok) throw new Error(`${what}: the webhook answered ${response.status} with "${cut(text, 200)}"`);
  return text;
}
