// Runs the files' cases as pytest asks for them, one JSON line each way, so that a framework is loaded only once.
import { createInterface } from "node:readline";
import { inspect } from "node:util";

import { cases, worldOf } from "./world.mjs";

for (const file of process.argv.slice(2)) await import(`./${file}`);

for await (const line of createInterface({ input: process.stdin })) {
  const { name, ...given } = JSON.parse(line);
  const world = worldOf(given);
  const { promise: late, reject } = Promise.withResolvers();
  const timer = setTimeout(reject, 120_000, new Error("The case did not end."));
  const failure = await Promise.race([cases.get(name)(world), late]).then(
    () => "",
    (error) => inspect(error, { depth: 4 }),
  );
  clearTimeout(timer);
  world.close();
  console.log(`\nRESULT ${JSON.stringify(failure)}`);
}
process.exit();
