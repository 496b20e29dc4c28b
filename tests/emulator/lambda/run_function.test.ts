import assert from "node:assert/strict";
import { existsSync, readFileSync, utimesSync, writeFileSync } from "node:fs";
import { join, relative } from "node:path";
import process from "node:process";
import { test } from "node:test";
import { fileURLToPath } from "node:url";
import { createRuntime } from "../../../emulator/mod.ts";
import { scratch, startEmulator, until } from "../../_support.ts";
import { BARE, FUNCTION, suspend } from "./_support.ts";

type About = { pid: number; cwd: string; env: Record<string, string>; remaining: number };

const succeedWith = (result: string) => `export const handler = () => ({ Status: "SUCCEEDED", Result: ${result} });`;

test("runFunction() returns the result, invocations and operations as plain data", async (t) => {
  const server = await startEmulator(t);
  const execution = await server.runFunction(relative(".", fileURLToPath(FUNCTION)), { name: "retry" });

  assert.deepEqual([execution.status, execution.result, execution.functionName], ["SUCCEEDED", 3, "function"]);
  assert.deepEqual(execution.invocations.map(({ status }) => status), ["SUSPENDED", "SUSPENDED", "SUCCEEDED"]);
  const [outer, flaky] = execution.operations;
  const { id: _, startedAt, endedAt, ...rest } = flaky!;
  const step = { name: "flaky", type: "STEP", subType: "Step", status: "SUCCEEDED", attempts: 3, result: 3 };
  assert.deepEqual(rest, { parentId: outer!.id, ...step });
  assert.ok(execution.startedAt <= startedAt && startedAt < endedAt! && endedAt! <= execution.endedAt!);
  assert.deepEqual(JSON.parse(JSON.stringify(server.executions())), [execution]);

  const lines = server.logs().filter(({ source }) => source === "execution");
  assert.ok(lines.every(({ details }) => details?.executionArn === execution.arn));
  assert.deepEqual(lines.map(({ message, details }) => "  ".repeat(details?.depth as number) + message), [
    'execution of "function" started',
    "invocation 1 started",
    'context "outer" started',
    '  step "flaky" started',
    '  step "flaky" retries in 1 h: Error: not yet',
    "invocation 1 suspended",
    "clock jumps 1 h",
    "invocation 2 started",
    '  step "flaky" started attempt 2',
    '  step "flaky" retries in 1 h: Error: not yet',
    "invocation 2 suspended",
    "clock jumps 1 h",
    "invocation 3 started",
    '  step "flaky" started attempt 3',
    '  step "flaky" succeeded',
    'context "outer" succeeded',
    "execution succeeded",
  ]);
});

test("runFunction() uses a warm process of its own, with the namespace's environment", async (t) => {
  const namespace = (await startEmulator(t)).createNamespace();
  const options = { env: { EXTRA: "yes", AWS_REGION: "eu-west-1" }, timeoutSeconds: 300 };
  const about = async () => (await namespace.runFunction<About>(FUNCTION, { name: "about" }, options)).result!;
  const { pid, cwd, env, remaining } = await about();

  assert.notEqual(pid, process.pid);
  assert.equal(cwd, process.cwd());
  assert.ok(remaining > 200_000 && remaining <= 300_000);
  const wanted = { AGENT_RUNTIME_ARN: namespace.agentRuntimeArn(), AWS_LAMBDA_FUNCTION_NAME: "function" };
  assert.deepEqual(env, { ...env, ...namespace.env, ...wanted, ...options.env });
  assert.equal((await about()).pid, pid);

  await namespace.close();
  assert.throws(() => process.kill(pid, 0), { code: "ESRCH" });
});

test("runFunction() logs each line of the function's output before it resolves", async (t) => {
  const server = await startEmulator(t);
  const { arn } = await server.runFunction(FUNCTION, { name: "talk" });
  const lines = server.logs().filter(({ source, message }) => source === "function" && /^\w+$/.test(message));
  assert.deepEqual(lines.map(({ level, message, details }) => [message, level, details?.executionArn]).sort(), [
    ["plain", "info", arn],
    ["structured", "warn", arn],
    ["trouble", "warn", arn],
  ]);
});

test("runFunction() gives each of 20 concurrent executions its own result, without a port of the caller's", async (t) => {
  const runtime = createRuntime();
  t.after(() => runtime.close());
  const values = Array.from({ length: 20 }, (_, index) => index);
  const runs = values.map((value) => runtime.instance().runFunction(FUNCTION, { name: "wait", value }));
  assert.deepEqual((await Promise.all(runs)).map(({ result }) => result), values);
});

test("runFunction() replays an execution whose state takes several pages", async (t) => {
  const server = await startEmulator(t);
  const { result, operations } = await server.runFunction(FUNCTION, { name: "many", count: 2100 });
  assert.equal(result, 2100 * 2099 / 2);
  assert.equal(operations.filter(({ attempts }) => attempts === 1).length, 2100);
  assert.equal(server.requests({ operationId: "GetDurableExecutionState" }).length, 2);
});

test("runFunction() replays in a new process after a crash, and fails with the cause after three", async (t) => {
  const server = await startEmulator(t);
  const recovered = await server.runFunction(FUNCTION, { name: "crashOnce", file: join(scratch(t), "crashed") });
  assert.equal(recovered.result, true);
  assert.deepEqual(recovered.invocations.map(({ status }) => status), ["CRASHED", "SUCCEEDED"]);

  const failures = [
    [{ type: "Runtime.ExitError", message: "The function's process ended with exit code 3" }, "exits"],
    [{ type: "SyntaxError", message: "stray" }, "strays"],
    [{ type: "Sandbox.Timedout", message: "The invocation timed out after 0.1 s" }, "hangs", 0.1],
  ] as const;
  for (const [cause, handler, timeoutSeconds] of failures) {
    const { status, error, invocations } = await server.runFunction(BARE, {}, { handler, timeoutSeconds });
    assert.deepEqual([status, error], ["FAILED", cause]);
    assert.deepEqual(invocations.map(({ status, error }) => [status, error]), Array(3).fill(["CRASHED", cause]));
  }
});

test("runFunction() fails an execution that nothing could resume", async (t) => {
  const server = await startEmulator(t);
  const { error } = await server.runFunction(BARE, {}, { handler: "stalls" });
  assert.match(error!.message, /suspended with no wait, retry or callback/);
});

test("runFunction() rejects when there is nothing to run", async (t) => {
  const server = await startEmulator(t);
  const broken = join(scratch(t), "broken.mjs");
  writeFileSync(broken, 'throw new TypeError("no config");');
  const circular: unknown[] = [];
  circular.push(circular);

  await assert.rejects(server.runFunction("missing.ts"), /Cannot run ".*missing.ts": there is no such file/);
  await assert.rejects(server.runFunction(broken), /Cannot load ".*broken.mjs": TypeError: no config/);
  await assert.rejects(server.runFunction(BARE), /"handler" is not an exported function \(exports: answers, /);
  await assert.rejects(server.runFunction(BARE, {}, { handler: "answers" }), /"answers" is not durable/);
  await assert.rejects(
    server.runFunction(BARE, {}, { handler: "throws" }),
    /withDurableExecution. It threw: TypeError/,
  );
  await assert.rejects(server.runFunction(BARE, circular), /its input is not JSON/);
  await assert.rejects(server.runFunction(BARE, "x".repeat(6 * 2 ** 20)), /over Lambda's limit/);
  await assert.rejects(server.runFunction(BARE, {}, { timeoutSeconds: 901 }), /options.timeoutSeconds: must be/);
  assert.ok(server.executions().every(({ status }) => status === "FAILED"));
  await server.close();
  await assert.rejects(server.runFunction(BARE), /closed/);
});

test("runFunction() resolves a module's imports by its own project, and sees an edit", async (t) => {
  const server = await startEmulator(t);
  const dir = scratch(t);
  const module = join(dir, "my function.mjs");
  const manifest = process.versions.deno ? "deno.json" : "package.json";
  writeFileSync(join(dir, manifest), JSON.stringify({ imports: { "#answer": "./answer.mjs" } }));
  writeFileSync(join(dir, "answer.mjs"), 'export default "42";');
  writeFileSync(module, `import answer from "#answer"; ${succeedWith("answer")}`);
  assert.equal((await server.runFunction(module)).result, 42);

  writeFileSync(module, succeedWith('"43"'));
  utimesSync(module, 1, 1);
  assert.equal((await server.runFunction(module)).result, 43);
});

test("runFunction() stops on its signal or a reset, and leaves no process", async (t) => {
  const server = await startEmulator(t);
  const early = await server.runFunction(BARE, {}, { signal: AbortSignal.abort() });
  assert.deepEqual([early.status, early.invocations], ["STOPPED", []]);

  const PID_FILE = join(scratch(t), "pid");
  const controller = new AbortController();
  const running = server.runFunction(BARE, {}, { handler: "lingers", env: { PID_FILE }, signal: controller.signal });
  const pid = await until(() => existsSync(PID_FILE) && Number(readFileSync(PID_FILE, "utf8")));
  controller.abort();
  const { status, invocations } = await running;
  assert.deepEqual([status, invocations[0]?.status], ["STOPPED", "STOPPED"]);
  assert.throws(() => process.kill(pid as number, 0), { code: "ESRCH" });

  const { ended } = await suspend(server, { name: "callback" });
  const loading = server.runFunction(BARE, {}, { handler: "hangs" });
  await until(() => server.executions().length === 4);
  await server.reset();
  assert.deepEqual([(await ended).status, (await loading).status, server.executions()], ["STOPPED", "STOPPED", []]);
});

test("runFunction() makes room in a full pool, and keeps the last 100 executions", async (t) => {
  const server = await startEmulator(t);
  const run = (n: number) => server.runFunction<number>(BARE, {}, { handler: "pid", env: { N: String(n) } });
  const { result: first } = await run(0);
  for (let n = 1; n <= 16; n++) await run(n);
  assert.throws(() => process.kill(first!, 0), { code: "ESRCH" });

  const arns = [];
  for (let n = 0; n < 100; n++) arns.push((await run(16)).arn);
  assert.deepEqual(server.executions().map(({ arn }) => arn), arns);
});

test("runFunction() carries any text to the function and back", async (t) => {
  const server = await startEmulator(t);
  // Long enough for a character to be split between two chunks.
  const value = "\u2028\u2029\u0085\r\n\0😀".repeat(10_000);
  assert.ok((await server.runFunction(FUNCTION, { name: "echo", value })).result === value);
});

test("runFunction() counts half an answer as a crash", async (t) => {
  const server = await startEmulator(t);
  const { status, error } = await server.runFunction(BARE, {}, { handler: "diesAnswering" });
  assert.deepEqual([status, error?.type], ["FAILED", "Runtime.ExitError"]);
});
