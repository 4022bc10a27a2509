// Plays the story that tests/ecosystem/frameworks/driving.py describes, with the framework that the argument names.
// Node cannot fork, so the runs share this process. Each has its own client, agents, models and storage.
import { appendFileSync } from "node:fs";
import { createInterface } from "node:readline";
import { inspect } from "node:util";

import { Stage } from "./stage.mjs";

// Standard output is for answers alone.
console.log = console.info = console.error;

const { play } = await import(`./${process.argv[2]}.mjs`);
const runs = [];

async function perform(stage, log) {
  try {
    stage.note("returned", { output: await play(stage) });
  } catch (error) {
    appendFileSync(log, inspect(error));
    stage.note("returned", { error: [error.name] });
  }
  await stage.handrail.flush();
  stage.note("exited");
}

for await (const line of createInterface({ input: process.stdin })) {
  const request = JSON.parse(line);
  if ("abort" in request) runs[request.abort].abort();
  else {
    runs.push(new AbortController());
    void perform(new Stage(request, runs.at(-1).signal), request.log);
  }
  process.stdout.write(`${runs.length - 1}\n`);
}
process.exit();
