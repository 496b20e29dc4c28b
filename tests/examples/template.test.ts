import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { CompositeEngine, TemplateContent } from "@aws/cloudformation-validate";
import { AgentManagedRuntimeType } from "@aws-sdk/client-bedrock-agentcore-control";

const TEMPLATE = readFileSync(new URL("../../examples/template.yaml", import.meta.url), "utf8");

test("the example's template fits CloudFormation's schemas, AgentCore's and the durable function's included", (t) => {
  const engine = new CompositeEngine();
  t.after(() => engine.free());
  const problems = (template: string) =>
    engine.validateTemplate(new TemplateContent(template)).diagnostics
      // A warning may be only that a runtime has aged, which is no fault of a commit.
      .filter(({ severity }) => severity === "ERROR" || severity === "FATAL")
      .map(({ message }) => message);

  assert.deepEqual(problems(TEMPLATE), []);
  for (const name of ["MaxLifetime", "ExecutionTimeout"]) {
    assert.match(problems(TEMPLATE.replace(`${name}:`, "Mistyped:")).join(), /'Mistyped' was unexpected/);
  }
});

test("the example's template names a runtime that AgentCore's API has", () => {
  const [, runtime] = /CodeConfiguration:\s+Runtime: (\w+)/.exec(TEMPLATE)!;
  assert.ok(Object.values<string>(AgentManagedRuntimeType).includes(runtime!), runtime);
});
