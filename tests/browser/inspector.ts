// The inspector in a real browser. The file's name keeps it out of the suite: `deno task test:browser` runs it.
import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { after, test, type TestContext } from "node:test";
import type { BrowserContextOptions, Locator, Page } from "playwright-core";
import type { EmulatorServer } from "../../emulator/mod.ts";
import { scratch, startEmulator } from "../_support.ts";
import { converse, HELLO } from "../emulator/_admin.ts";
import { AGENT, FUNCTION, startWithAgent } from "../operation/_jobs.ts";
import { launchChromium } from "./_chromium.ts";

const HOSTILE = `</script><img src="/hit" onerror="alert(1)"><b id="hit">&amp;`;
const GREET = { id: "greet", match: { lastUserText: "private" }, turns: [{ text: "Hello." }] };
const FAILING = { input: { throws: { name: "RangeError", message: "No such order" } } };

const browser = await launchChromium();
after(() => browser.close());

/** Opens the inspector. `troubles` gathers console errors, dialogs, and requests for anything but its own routes. */
async function inspect(t: TestContext, { url }: EmulatorServer, search = "", options: BrowserContextOptions = {}) {
  const page = await browser.newPage(options);
  t.after(() => page.close());
  page.setDefaultTimeout(60_000);
  const troubles: string[] = [];
  page.on("console", (message) => ["error", "warning"].includes(message.type()) && troubles.push(message.text()));
  page.on("pageerror", (error) => troubles.push(error.message));
  page.on("dialog", (dialog) => troubles.push(`dialog: ${dialog.message()}`));
  page.on("request", (request) => request.url().startsWith(`${url}/__admin/ui`) || troubles.push(request.url()));
  await page.goto(`${url}/__admin/ui${search}`);
  return { page, troubles };
}

const section = (page: Page, name: string) => page.getByRole("region", { name, exact: true });
const sees = (within: Page | Locator, text: string | RegExp) => within.getByText(text).first().waitFor();
const asking = (text: string) => ({ messages: [{ role: "user", content: [{ text }] }] });

test("the inspector follows a job as it runs, and keeps what its user opened", async (t) => {
  const server = await startWithAgent(t);
  const { page, troubles } = await inspect(t, server);
  const [executions, sessions] = [section(page, "Executions"), section(page, "Sessions")];
  await sees(page, "Nothing has happened here yet");

  const done = join(scratch(t), "done");
  const event = { input: { until: done, echo: "the answer" }, config: { heartbeatTimeout: { minutes: 2 } } };
  const running = server.runFunction(FUNCTION, event, { handler: "replayed" });
  await sees(executions, "Running");
  await sees(sessions, "Busy");
  await sees(sessions, "working");
  await executions.locator(".heartbeat").first().waitFor();
  const callback = executions.getByRole("button", { name: /job\.callback/ });
  await callback.press("Enter");
  await sees(executions, "Callback ID");

  writeFileSync(done, "");
  await running;
  await executions.getByRole("button", { name: /^Succeeded/ }).waitFor();
  await sees(sessions, "Stopped");
  await sees(executions, '"result": "the answer"');
  assert.deepEqual(await executions.locator(".lane b").allTextContents(), [
    "Invocations",
    "job",
    "job.session",
    "job.callback",
    "job.request",
    "job.stop",
    "remember",
    "Wait",
  ]);
  assert.equal(await callback.getAttribute("aria-expanded"), "true");
  assert.equal(await callback.and(page.locator(":focus")).count(), 1);
  assert.deepEqual(troubles, []);
});

test("the inspector gives each model call its script, or the reason for its miss or refusal", async (t) => {
  const server = await startEmulator(t, { scripts: [GREET] });
  const { page, troubles } = await inspect(t, server);
  const rows = section(page, "Model calls").getByRole("listitem");

  for (const body of [HELLO, asking("Something else"), { messages: [] }]) await converse(server.url, {}, body);
  await rows.nth(2).waitFor();
  const [refused, missed, scripted] = await rows.allInnerTexts();
  assert.match(refused!, /Refused 400.*ValidationException/s);
  assert.match(missed!, /Unscripted.*"greet", fails on match\.lastUserText/s);
  assert.match(scripted!, /Scripted\s+greet/);

  await page.getByRole("button", { name: "Only problems" }).click();
  await rows.nth(2).waitFor({ state: "detached" });
  assert.deepEqual(await rows.locator(".status").allTextContents(), ["Refused 400", "Unscripted"]);
  assert.deepEqual(troubles, []);
});

test("the inspector shows one namespace at a time, and keeps the last sight of one that closes", async (t) => {
  const server = await startEmulator(t);
  const [first, second] = [server.createNamespace(), server.createNamespace()];
  for (const [index, namespace] of [first, second].entries()) {
    namespace.putScripts([{ ...GREET, id: `script-${index}` }]);
    await converse(server.url, { "x-mockingbird-namespace": namespace.name });
  }
  const { page, troubles } = await inspect(t, server);
  const titles = section(page, "Model calls").locator("b");

  await page.getByRole("button", { name: first.name }).click();
  await sees(page, "script-0");
  await page.getByLabel("Namespace").selectOption(second.name);
  await sees(page, "script-1");
  assert.deepEqual(await titles.allTextContents(), ["script-1"]);

  await page.reload();
  await sees(page, "script-1");
  await second.close();
  await sees(page.getByRole("alert"), "The namespace was closed");
  assert.deepEqual(await titles.allTextContents(), ["script-1"]);
  assert.deepEqual(troubles, []);
});

test("the inspector says when the emulator has gone, and takes up with the next one", async (t) => {
  const server = await startEmulator(t, { scripts: [GREET] });
  await converse(server.url);
  const { page } = await inspect(t, server);
  await sees(page, "Scripted");

  await server.close();
  await sees(page.getByRole("alert"), "The emulator does not answer");
  await sees(page, "Scripted");

  await startEmulator(t, { port: server.port });
  await sees(page, "Nothing has happened here yet");
  assert.equal(await page.getByRole("status").textContent(), "Live");
});

test("the inspector asks for the admin key, and keeps it out of URLs", async (t) => {
  const server = await startEmulator(t, { adminKey: "open sesame", scripts: [GREET] });
  await converse(server.url);
  const { page, troubles } = await inspect(t, server);
  page.on("request", (request) => request.url().includes("sesame") && troubles.push(request.url()));

  for (const [key, text] of [["wrong", "That is not the admin key"], ["open sesame", "Scripted"]] as const) {
    assert.equal(await page.getByText("Scripted").count(), 0);
    await page.getByLabel("Admin key").fill(key);
    await page.keyboard.press("Enter");
    await sees(page, text);
  }
  await page.reload();
  await sees(page, "Scripted");
  assert.deepEqual(troubles.filter((trouble) => !trouble.includes("status of 401")), []);
});

test("the inspector shows markup from scripts, requests, errors, logs and its own URL as text", async (t) => {
  const server = await startEmulator(t, {
    agents: [{ module: AGENT }],
    scripts: [{ id: HOSTILE, turns: [{ text: HOSTILE }] }],
    settings: { captureBodies: true },
  });
  await converse(server.url, {}, asking(HOSTILE));
  await server.runFunction(FUNCTION, { input: { throws: { name: "Error", message: HOSTILE } } }, {
    handler: "uncaught",
  });
  const { page, troubles } = await inspect(t, server);

  await section(page, "Model calls").getByRole("button").click();
  await sees(section(page, "Model calls").locator("pre"), JSON.stringify(HOSTILE));
  for (const name of ["Executions", "Model calls", "Sessions"]) await sees(section(page, name), HOSTILE);
  await sees(page.getByRole("group", { name: "Log lines" }), HOSTILE);
  assert.equal(await page.locator("img, #hit").count(), 0);
  assert.deepEqual(troubles, []);

  await page.goto(`${server.url}/__admin/ui?${new URLSearchParams({ namespace: HOSTILE })}`);
  await sees(page, "Cannot use namespace");
  assert.equal(await page.locator("img, #hit").count(), 0);
});

/** The relative luminance of a CSS `rgb()` colour, as WCAG defines it. */
function luminance(colour: string): number {
  const [r, g, b] = colour.match(/\d+/g)!.map((part) => ((Number(part) / 255 + 0.055) / 1.055) ** 2.4);
  return 0.2126 * r! + 0.7152 * g! + 0.0722 * b!;
}

test("the inspector shows a failure's cause on the first screen, in light, in dark and in a narrow window", async (t) => {
  const server = await startWithAgent(t);
  await server.runFunction(FUNCTION, FAILING, { handler: "uncaught" });
  await converse(server.url, {}, { messages: [{ role: "x".repeat(300), content: [] }] });

  for (const [colorScheme, width] of [["light", 1280], ["dark", 1280], ["light", 360]] as const) {
    const { page, troubles } = await inspect(t, server, "", { colorScheme, viewport: { width, height: 640 } });
    const cause = (await section(page, "Executions").getByText(/RangeError: No such order/).first().boundingBox())!;
    assert.ok(cause.y + cause.height < 640 && cause.x + cause.width <= width, JSON.stringify(cause));
    assert.equal(await page.evaluate("document.documentElement.scrollWidth <= innerWidth"), true);

    const shade = async (selector: string, property: string) =>
      luminance(await page.evaluate(`getComputedStyle(document.querySelector("${selector}")).${property}`)) + 0.05;
    const card = await shade(".card", "backgroundColor");
    assert.equal(card > 0.5 ? "light" : "dark", colorScheme);
    for (const selector of [".name b", ".measure", "[data-tone=bad] > .cause", "[data-tone=warn] > .cause"]) {
      const text = await shade(selector, "color");
      assert.ok(Math.max(text / card, card / text) >= 4.5, `${selector} is too faint in ${colorScheme}`);
    }

    const frames = section(page, "Sessions").getByText(/^RangeError: No such order\s+at |^Error.*\s+at /);
    assert.equal(await frames.isVisible(), false);
    await page.getByText("Stack", { exact: true }).click();
    await frames.waitFor();
    assert.deepEqual(troubles, []);
  }
});
