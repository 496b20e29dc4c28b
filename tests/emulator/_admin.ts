// deno-lint-ignore-file no-explicit-any
import type { EmulatorServer } from "../../emulator/mod.ts";

export const CONVERSE = "/model/amazon.nova-lite-v1:0/converse";
export const HELLO = { messages: [{ role: "user", content: [{ text: "a private question" }] }] };

/** Sends `route`, such as `"PUT /scripts"`, to the admin routes. */
export async function admin(
  { url }: EmulatorServer,
  route: string,
  body?: unknown,
  headers: Record<string, string> = {},
) {
  const [method = "", path] = route.split(" ");
  const text = typeof body === "string" ? body : JSON.stringify(body);
  const response = await fetch(`${url}/__admin${path}`, { method, headers, body: text ?? null });
  return { status: response.status, body: await response.json() as any };
}

/** Makes one model call, and reads its answer. */
export async function converse(url: string, headers: Record<string, string> = {}, body: unknown = HELLO) {
  const response = await fetch(url + CONVERSE, { method: "POST", headers, body: JSON.stringify(body) });
  const answer: any = await response.json();
  return {
    status: response.status,
    headers: response.headers,
    body: answer,
    text: answer.output?.message.content[0].text,
  };
}
