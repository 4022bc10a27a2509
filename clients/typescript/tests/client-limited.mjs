// Cases for a server that allows a key three writes in each of its very short minutes.
import assert from "node:assert/strict";

import { test } from "./world.mjs";

const notes = (task_ref) => [0, 1, 2, 3].map((n) => ({ task_ref, kind: "note", summary: `Part ${n}` }));

test("items of a batch that are over the rate limit are sent again", async ({ handrail, admin }) => {
  const results = await handrail.submitBatch(notes("SUP-1"), { idempotencyKey: "monday" });
  assert.deepEqual(
    results.map((result) => result.handoff.document.summary),
    notes().map((note) => note.summary),
  );
  const again = await handrail.submitBatch(notes("SUP-1"), { idempotencyKey: "monday" });
  assert.equal(again[3].handoff.id, results[3].handoff.id);
  assert.equal((await admin("GET", "/handoffs")).items.length, 4);
});
