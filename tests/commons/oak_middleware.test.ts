import assert from "node:assert/strict";
import { once } from "node:events";
import { type AddressInfo, createServer } from "node:net";
import { test, type TestContext } from "node:test";
import { Application, Router } from "@oak/oak";
import { type FetchHandler, oakMiddleware } from "../../commons/mod.ts";
import { simulateCall } from "../../emulator/platforms/mod.ts";
import { createSwaigHandler, toSwml } from "../../swaig/mod.ts";
import { until } from "../_support.ts";
import { doing } from "../tool/_support.ts";

async function startOak(t: TestContext, handler: FetchHandler): Promise<string> {
  // On Node, Oak reports the port that it was given, so 0 will not do.
  const probe = createServer().listen(0, "127.0.0.1");
  await once(probe, "listening");
  const { port } = probe.address() as AddressInfo;
  await once(probe.close(), "close");

  const app = new Application().use(new Router().all("/hook", oakMiddleware(handler)).routes());
  const controller = new AbortController();
  const ping = () => fetch(`http://127.0.0.1:${port}/`, { method: "HEAD" }).catch(() => false);
  t.after(async () => {
    controller.abort();
    // On Node, Oak closes its port only when a request ends after the abort.
    await ping();
  });
  app.listen({ hostname: "127.0.0.1", port, signal: controller.signal });
  // Oak's "listen" event comes before the port is bound.
  await until(ping);
  return `http://127.0.0.1:${port}/hook`;
}

test("oakMiddleware() passes the request in and the response out", async (t) => {
  const url = await startOak(t, async (request) => {
    if (request.method === "GET") return new Response(null, { status: 204 });
    const seen = [request.method, request.url, request.headers.get("x-a"), await request.text()];
    return Response.json(seen, { status: 201, headers: [["set-cookie", "a=1"], ["x-b", "2"]] });
  });
  const response = await fetch(`${url}?q=1`, { method: "PUT", headers: { "x-a": "1" }, body: "é" });
  assert.deepEqual(await response.json(), ["PUT", `${url}?q=1`, "1", "é"]);
  assert.deepEqual([response.status, response.headers.get("x-b"), response.headers.get("set-cookie")], [
    201,
    "2",
    "a=1",
  ]);
  assert.match(response.headers.get("content-type")!, /^application\/json/);
  assert.equal((await fetch(url)).status, 204);
});

test("oakMiddleware() serves a phone call", async (t) => {
  const options = { tools: [doing(() => "ok")], auth: { username: "agent", password: "secret" } };
  const webhookUrl = await startOak(t, createSwaigHandler(options));
  const call = simulateCall({ swml: toSwml({ prompt: "Help.", webhookUrl, ...options }), webhook: webhookUrl });
  assert.equal((await call.callTool("work")).response, "ok");
});
