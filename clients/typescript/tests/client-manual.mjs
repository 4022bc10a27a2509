// The snippets in docs/typescript.md.
import assert from "node:assert/strict";
import { mkdir, realpath, writeFile } from "node:fs/promises";

import { ArtifactMismatch } from "handrail-client";

import { cut, run } from "./snippets.mjs";
import { begun, test, thrown } from "./world.mjs";

const document = { task_ref: "SUP-1", from: "researcher", to: "drafter", allowed_next_action: "Draft" };

test("the manual's guarded function sends its conversation", async ({ handrail, judge, snippets: [code] }) => {
  const running = begun(run(code, { handrail }));
  await Promise.race([running, judge("approve")]);
  await running;

  const [{ document, operation }] = await handrail.listHandoffs();
  assert.equal(operation.result, "Refunded 640");
  assert.deepEqual(
    document.run.context.map(({ text }) => text),
    ["My kettle arrived broken.", '{"paid":640}'],
  );
});

test("the manual's artifact is shown to reviewers, and verified by its receiver", async (world) => {
  assert.equal(world.snippets.length, 2);
  const [, code] = world.snippets;
  const before = process.cwd();
  process.chdir(world.folder);
  try {
    await mkdir("inbox");
    for (const path of ["summary.md", "inbox/summary.md"]) await writeFile(path, "Rates rose.");

    const running = begun(run(code, { handrail: world.handrail, document }));
    await Promise.race([running, world.judge("approve")]);
    const { handoff, last } = await running;

    assert.deepEqual([handoff.status, handoff.checksum], ["approved", "matches"]);
    assert.equal(handoff.document.artifacts[0].content, "Rates rose.");
    assert.deepEqual(last, [await realpath("inbox/summary.md")]);
    await writeFile("inbox/summary.md", "Rates fell.");
    const [, receiving] = cut(code, "await verifyArtifacts");
    assert.match((await thrown(ArtifactMismatch, run(receiving, { handoff }))).message, /summary.md has changed/);
  } finally {
    process.chdir(before);
  }
});
