import assert from "node:assert/strict";
import { request } from "node:http";
import { test } from "node:test";
import type { JournalEntry } from "../../emulator/mod.ts";
import { startEmulator } from "../_support.ts";
import { admin, CONVERSE, converse, HELLO } from "./_admin.ts";

const says = (id: string) => ({ id, turns: [{ text: id }] });
const ids = ({ scripts }: { scripts: { id: string }[] }) => scripts.map(({ id }) => id);

test("GET /__admin/health tells the boot scripts and the calls so far", async (t) => {
  const server = await startEmulator(t, { scripts: [says("boot")] });
  await converse(server.url);
  const { body } = await admin(server, "GET /health");

  assert.deepEqual([body.status, body.service, body.scripts, body.namespaces], ["ok", "bedrock", 1, 1]);
  assert.deepEqual(body.modelCalls, { scripted: 1, unscripted: 0 });
  assert.ok((await admin(server, "GET /")).body.routes.includes("GET /clock"));
});

test("HEAD /__admin/health answers the tools that wait for a server, with no body", async (t) => {
  const server = await startEmulator(t, { adminKey: "key" });
  const head = (path: string) => new Request(`${server.url}/__admin${path}`, { method: "HEAD" });
  for (const send of [(request: Request) => fetch(request), server.runtime.fetch]) {
    const response = await send(head("/health"));
    assert.deepEqual([response.status, await response.text()], [200, ""]);
    const locked = await send(head("/scripts"));
    assert.deepEqual([locked.status, await locked.text()], [401, ""]);
  }
});

test("/__admin/scripts replaces, adds, lists and removes, and a refused call changes nothing", async (t) => {
  const server = await startEmulator(t);
  assert.deepEqual(ids((await admin(server, "PUT /scripts", { scripts: [says("a"), says("b")] })).body), ["a", "b"]);
  assert.deepEqual(ids((await admin(server, "POST /scripts", says("a"))).body), ["b", "a"]);
  assert.deepEqual(await admin(server, "PUT /scripts", [says("c"), says("c")]), {
    status: 400,
    body: { error: { type: "mockingbird_admin", message: "duplicate script id c" } },
  });
  const broken = await admin(server, "PUT /scripts", "{");
  assert.equal(broken.status, 400);
  assert.match(broken.body.error.message, /is not valid JSON \(.+\)$/);
  assert.equal((await converse(server.url)).text, "b");
  assert.deepEqual((await admin(server, "GET /model-metrics")).body.byScript, { b: 1 });

  assert.deepEqual((await admin(server, "DELETE /scripts?id=none")).body, { removed: 0 });
  assert.deepEqual((await admin(server, "DELETE /scripts?id=b")).body, { removed: 1 });
  assert.deepEqual(ids((await admin(server, "GET /scripts")).body), ["a"]);
});

test("PUT /__admin/settings changes all that is given, or nothing", async (t) => {
  const server = await startEmulator(t);
  assert.equal((await admin(server, "PUT /settings", { defaultText: "Hi" })).body.chunkSize, 16);
  const refusal = async (body: unknown) => (await admin(server, "PUT /settings", body)).body.error.message;
  assert.equal(await refusal({ defaultText: "No", colour: 1 }), "unknown setting colour");
  assert.match(await refusal({ defaultText: "No", chunkSize: 0 }), /^bad value for chunkSize/);
  assert.equal(await refusal([]), "settings: must be an object");
  assert.equal((await converse(server.url)).text, "Hi");
});

test("POST /__admin/reset returns to the options, keeps credentials, and reaches all only with all=1", async (t) => {
  const server = await startEmulator(t, { scripts: [says("boot")] });
  await admin(server, "PUT /scripts", []);
  await admin(server, "PUT /scripts?namespace=other", []);
  await admin(server, "PUT /credentials", { credentials: { AKIAEXAMPLE12: "other" } });
  server.addFault({ status: 500 });
  server.addFault({ namespace: "*", operationId: "InvokeModel", status: 500 });
  await converse(server.url);

  assert.deepEqual((await admin(server, "POST /reset")).body, { status: "ok", reset: ["default"] });
  assert.deepEqual([server.requests(), server.faults().map(({ namespace }) => namespace)], [[], ["*"]]);
  assert.equal((await converse(server.url)).text, "boot");
  assert.deepEqual(server.runtime.instance("other").scripts(), []);

  assert.deepEqual((await admin(server, "POST /reset?all=1")).body.reset, ["default", "other"]);
  assert.deepEqual([server.faults(), server.runtime.instance("other").scripts().length], [[], 1]);
  assert.deepEqual((await admin(server, "GET /credentials")).body.credentials, [{
    credential: "AKIAEX…12",
    namespace: "other",
  }]);
});

test("/__admin/credentials takes all three forms", async (t) => {
  const server = await startEmulator(t);
  await admin(server, "PUT /credentials", { credentials: { aaa: "one" } });
  await admin(server, "PUT /credentials", [{ credential: "bbb", namespace: "two" }]);
  assert.deepEqual((await admin(server, "PUT /credentials?namespace=three", { credentials: ["ccc"] })).body, {
    mapped: 1,
  });
  assert.equal((await admin(server, "PUT /credentials", { credentials: { ddd: "one", eee: "no good" } })).status, 400);
  const stray = await admin(server, "PUT /credentials", { credentials: { ddd: "one" }, namespace: "two" });
  assert.equal(stray.body.error.message, "namespace: unknown field (one of credentials)");
  await admin(server, "DELETE /credentials?credential=aaa");

  assert.deepEqual((await admin(server, "GET /credentials")).body.credentials, [
    { credential: "bb…", namespace: "two" },
    { credential: "cc…", namespace: "three" },
  ]);
});

test("POST /__admin/clock sets, freezes, advances and resets one namespace's time", async (t) => {
  const server = await startEmulator(t);
  const { body } = await admin(server, "POST /clock", { now: "2030-01-01T00:00:00Z", frozen: true, advance: "1.5h" });
  assert.deepEqual([body.iso, body.frozen], ["2030-01-01T01:30:00.000Z", true]);
  assert.equal((await admin(server, "GET /clock?namespace=other")).body.offsetMs, 0);

  for (
    const change of [{ advance: "soon" }, { advance: -1 }, { now: "tomorrow" }, { advance: 2.53e14, reset: true }, {
      x: 1,
    }]
  ) {
    assert.equal((await admin(server, "POST /clock", change)).status, 400);
  }
  await admin(server, "POST /clock", { autoAdvance: "1s" });
  await converse(server.url);
  assert.equal(server.clock.now(), Date.parse("2030-01-01T01:30:01Z"));

  const reset = (await admin(server, "POST /clock", { reset: true })).body;
  assert.deepEqual([reset.frozen, reset.offsetMs, reset.autoAdvanceMs], [false, 0, 0]);
});

test("GET /__admin/requests filters a journal that holds no prompt, and /metrics counts it", async (t) => {
  const server = await startEmulator(t);
  await converse(server.url);
  await converse(server.url, { "x-mockingbird-namespace": "other" });
  await (await fetch(server.url + CONVERSE, { method: "POST", body: "a private question" })).text();
  const unknown = await fetch(`${server.url}/nowhere`);
  assert.deepEqual([unknown.status, unknown.headers.get("x-amzn-errortype")], [404, "UnknownOperationException"]);
  await unknown.text();

  const { body } = await admin(server, "GET /requests?all=1");
  assert.deepEqual([body.size, body.requests.length], [1000, 4]);
  assert.doesNotMatch(JSON.stringify(body), /private/);
  const statuses = async (query: string) =>
    (await admin(server, `GET /requests?${query}`)).body.requests.map(({ status }: { status: number }) => status);
  assert.deepEqual(await statuses("operationId=Converse"), [200, 400]);
  assert.deepEqual(await statuses("limit=1"), [404]);
  assert.deepEqual(await statuses("status=200&since=2020-01-01"), [200]);
  assert.deepEqual(await statuses(`since=${Date.now() + 60_000}`), []);
  assert.equal((await admin(server, "GET /requests?limit=many")).status, 400);

  const metrics = (await admin(server, "GET /metrics")).body;
  assert.deepEqual(metrics.byOperation, { "Converse 200": 2, "Converse 400": 1 });
  assert.deepEqual(metrics.unmatched, [{ method: "GET", path: "/nowhere", count: 1 }]);
  assert.equal((await admin(server, "GET /metrics?namespace=other")).body.requests, 1);
  await admin(server, "DELETE /requests");
  await admin(server, "DELETE /metrics");
  assert.deepEqual([server.requests(), server.metrics().requests], [[], 0]);
});

test("/__admin refuses a mistyped query rather than change more than was meant", async (t) => {
  const server = await startEmulator(t);
  server.putScripts([says("kept")]);
  server.addFault({ delay: 0 });
  await converse(server.url);
  for (
    const [route, message] of [
      ["DELETE /scripts?ids=other", "ids: unknown query parameter (one of namespace, id)"],
      ["DELETE /faults?name=other", "name: unknown query parameter (one of namespace, id, all)"],
      ["DELETE /requests?status=500", "status: unknown query parameter (one of namespace, all)"],
      ["POST /reset?ns=other", "ns: unknown query parameter (one of namespace, all)"],
      ["POST /reset?all=yes", "all: must be 1 or 0"],
      ["GET /sessions?ended=no", "ended: must be 1 or 0"],
    ] as const
  ) {
    const { status, body } = await admin(server, route);
    assert.deepEqual([status, body.error.message], [400, message]);
  }
  assert.deepEqual([server.scripts().length, server.faults().length, server.requests().length], [1, 1, 1]);
  assert.equal((await admin(server, "GET /health?nonce=1")).status, 200);
});

test("captureBodies puts each request's body in the journal, whatever answers it", async (t) => {
  const server = await startEmulator(t, { settings: { captureBodies: true } });
  await converse(server.url);
  server.addFault({ status: 503, count: 1 });
  await converse(server.url);
  const deep = "[".repeat(200_000) + "]".repeat(200_000);
  await (await fetch(server.url + CONVERSE, { method: "POST", body: deep })).text();
  await (await fetch(`${server.url}/nowhere`)).text();

  const { requests } = (await admin(server, "GET /requests")).body;
  assert.deepEqual(requests.map(({ request }: JournalEntry) => request), [HELLO, HELLO, deep, undefined]);
});

test("adminKey guards every admin route but health", async (t) => {
  const server = await startEmulator(t, { adminKey: "sesame" });
  const key = (value: string) => ({ "x-mockingbird-admin-key": value });
  assert.equal((await admin(server, "GET /health")).status, 200);
  assert.equal((await admin(server, "GET /scripts")).status, 401);
  assert.equal((await admin(server, "POST /reset", {}, key("wrong"))).status, 401);
  assert.equal((await admin(server, "POST /reset", {}, key("sesame"))).status, 200);
  assert.equal((await converse(server.url)).status, 200);
});

test("/__admin refuses a browser's cross-origin and rebound-host requests", async (t) => {
  const server = await startEmulator(t);
  const status = (headers: Record<string, string>) =>
    new Promise((resolve) =>
      request(
        `${server.url}/__admin/reset`,
        { method: "POST", headers, agent: false },
        (response) => resolve(response.resume().statusCode),
      ).end()
    );

  assert.equal(await status({ origin: "https://example.com" }), 403);
  assert.equal(await status({ origin: "null" }), 403);
  assert.equal(await status({ "sec-fetch-site": "cross-site" }), 403);
  assert.equal(await status({ host: "rebound.example.com", origin: "http://rebound.example.com" }), 403);
  assert.equal(await status({ origin: server.url }), 200);
  for (const host of ["localhost:1", "[::1]:1", "bedrock:8796", "host.docker.internal"]) {
    assert.equal(await status({ host }), 200);
  }
});

test("/__admin says that snapshots, state editing and control headers are left out", async (t) => {
  const server = await startEmulator(t);
  for (const route of ["POST /snapshots", "POST /branches/a", "GET /state/scripts", "PUT /controls", "GET /latency"]) {
    const { status, body } = await admin(server, route);
    assert.equal(status, 404);
    assert.match(body.error.message, /is not supported: it is left out/);
  }
  const { status, body } = await converse(server.url, { "x-mockingbird-fault": "503" });
  assert.equal(status, 400);
  assert.match(body.message, /x-mockingbird-fault is not supported/);
});
