// It installs what is committed, and npm first installs every development dependency to build it, which takes minutes.
import { test } from "node:test";
import { pathToFileURL } from "node:url";
import { install, testEachRuntime } from "./_npm.ts";
import { ROOT } from "./_project.ts";

test("the package, installed from git,", async (t) => {
  await testEachRuntime(t, await install(t, `git+${pathToFileURL(ROOT)}`));
});
