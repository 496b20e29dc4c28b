// Prints the time for one piece of WORK of that SIZE, and the peak memory of the emulator that did it.
import assert from "node:assert/strict";
import process from "node:process";
import { createRuntime } from "../../dist/emulator/mod.js";
import { CALL, MODEL_PATH } from "../_models.ts";
import { medians, timed } from "../_sample.ts";

const [work, size] = [process.argv[2], Number(process.argv[3])];
const calls = Math.ceil(10_000 / size);
const many = (make) => Array.from({ length: size }, (_, index) => make(index));
const emulator = createRuntime({ settings: { strict: true } });
const usual = JSON.parse(CALL.body);

function converse({ others = [], turn = { text: "OK." }, operation = "converse", ...fields }) {
  emulator.instance().putScripts([...others, { id: "answer", turns: [turn] }]);
  const init = { ...CALL, body: JSON.stringify({ ...usual, ...fields }) };
  const run = async () => {
    for (let count = 0; count < calls; count++) {
      const response = await emulator.fetch(new Request(`http://localhost${MODEL_PATH}/${operation}`, init));
      await response.arrayBuffer();
      assert.equal(response.status, 200);
    }
  };
  return { run, pieces: calls, rounds: 15 };
}

const { run, pieces, rounds } = {
  messages: () =>
    converse({
      messages: many((index) => ({ role: index % 2 ? "assistant" : "user", content: [{ text: `Line ${index}` }] }))
        .concat(usual.messages),
    }),
  scripts: () =>
    converse({
      others: many((index) => ({ id: `s${index}`, match: { lastUserText: `topic ${index}` }, turns: [{}] })),
    }),
  chunks: () => converse({ turn: { chunks: many((index) => `word ${index} `) }, operation: "converse-stream" }),
  tools: () =>
    converse({
      toolConfig: {
        tools: many((index) => ({ toolSpec: { ...usual.toolConfig.tools[0].toolSpec, name: `t${index}` } })),
      },
    }),
  operations: () => ({
    async run() {
      const options = { handler: "steps" };
      const { result } = await emulator.instance().runFunction("bench/programs/function.js", { count: size }, options);
      assert.equal(result, size);
    },
    pieces: 1,
    rounds: 3,
  }),
}[work]();

const [ms] = await medians(rounds, [timed(run)]);
await emulator.close();
console.log(JSON.stringify({ ms: ms / pieces, megabytes: process.resourceUsage().maxRSS / 1024 }));
