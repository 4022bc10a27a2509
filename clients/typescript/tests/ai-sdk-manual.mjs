// The snippet in docs/ai-sdk.md.
import assert from "node:assert/strict";

import { generateText, tool } from "ai";
import { withHandrail } from "handrail-client/ai-sdk";
import { z } from "zod";

import { scripted } from "../examples/scripted.ts";
import { refund, summary, toldTo } from "./adapters.mjs";
import { LATER, cut, run } from "./snippets.mjs";
import { test } from "./world.mjs";

test("the manual's paused run is resumed from its saved messages, and refunds once", async (world) => {
  assert.equal(world.snippets.length, 2);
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

test("the manual's new message withdraws the waiting refund, and the task is finished", async ({
  handrail,
  snippets,
}) => {
  const tools = { refund: tool({ inputSchema: z.object({ amount: z.number() }), execute: async () => "Refunded" }) };
  const [task, agent, first] = ["SUP-1", "support", { role: "user", content: "My parcel never came." }];
  const settings = withHandrail(handrail, { task, agent, tools, gate: true, pause: true });
  const { responseMessages } = await generateText({ model: scripted(refund), messages: [first], ...settings });
  const [model, saved] = [scripted("Good"), [first, ...responseMessages]];

  const { last } = await run(snippets[1], { generateText, handrail, task, agent, tools, model, saved });

  assert.match(toldTo(model), /new message before this ran/);
  assert.deepEqual([summary(await handrail.listHandoffs()), last.state], [["action withdrawn"], "done"]);
});
