// The snippet in docs/ai-sdk.md.
import assert from "node:assert/strict";

import { generateText, tool } from "ai";
import { z } from "zod";

import { scripted } from "../examples/scripted.ts";
import { refund, toldTo } from "./adapters.mjs";
import { LATER, cut, run } from "./snippets.mjs";
import { test } from "./world.mjs";

test("the manual's paused run is resumed from its saved messages, and refunds once", async (world) => {
  assert.equal(world.snippets.length, 1);
  const [pausing, resuming] = cut(world.snippets[0], LATER);
  const ran = [];
  const execute = async ({ amount }) => (ran.push(amount), `Refunded ${amount}`);
  const tools = { refund: tool({ inputSchema: z.object({ amount: z.number() }), execute }) };
  const messages = [{ role: "user", content: "My parcel never came." }];
  const names = { generateText, handrail: world.handrail, task: "SUP-1", agent: "support", tools, messages };

  const { settings, result, saved, last } = await run(pausing, { ...names, model: scripted(refund) });

  const [{ id, url, status }] = await world.handrail.listHandoffs();
  const { approvalId } = result.content.find(({ type }) => type === "tool-approval-request");
  assert.deepEqual([last, status, ran], [[{ id, url, approvalId }], "pending", []]);
  await world.judge("approve", { edit: { arguments: { amount: 40 } } });
  for (const model of [scripted("Done"), scripted("Done")]) {
    const later = await run(resuming, { generateText, model, settings, saved: JSON.parse(JSON.stringify(saved)) });
    assert.deepEqual([later.last.text, ran], ["Done", [40]]);
    assert.match(toldTo(model), /Refunded 40/);
  }
});
