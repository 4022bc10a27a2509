import assert from "node:assert/strict";

import { generateText, isStepCount, streamText, tool } from "ai";
import { briefed, resumed, waitingFor, withHandrail } from "handrail-client/ai-sdk";
import { z } from "zod";

import { scripted } from "../examples/scripted.ts";
import { addRule, callsOf, describe, draft, refund, toldTo } from "./adapters.mjs";
import { test } from "./world.mjs";

const play = (stream, settings) => (stream ? streamText : generateText)({ stopWhen: isStepCount(5), ...settings });

async function run({ handrail, stream, script, options, saved, seen = {}, prompt = "Help", receiverScript }) {
  const [sender, receiver, ran] = [scripted(...script), scripted(...(receiverScript ?? ["The draft"])), []];
  Object.assign(seen, { sender, receiver });
  const execute = async ({ amount }) => {
    ran.push(amount);
    if (amount === 13) throw new Error("The bank timed out");
    return `Refunded ${amount}`;
  };
  const tools = { refund: tool({ inputSchema: z.object({ amount: z.number() }), execute }) };
  const common = { task: "SUP-1", tools, gate: true };
  const own = withHandrail(handrail, { ...common, agent: "drafter" });
  const agents = { drafter: { description: "Drafts", model: receiver, instructions: "You draft.", ...own } };
  const messages = saved ? resumed(JSON.parse(saved)) : [{ role: "user", content: prompt }];
  const settings = withHandrail(handrail, { ...common, agent: "support", threadId: "thread-1", agents, ...options });
  const result = await play(stream, { model: sender, messages, ...settings });
  const text = await result.text;
  const all = JSON.stringify([...messages, ...(await result.responseMessages)]);
  return { text, sender, receiver, ran, saved: () => all };
}

describe({ name: "ai-sdk", run });

test("a paused run says what it waits for", async (world) => {
  const messages = JSON.parse((await run({ ...world, script: [refund], options: { pause: true } })).saved());
  assert.deepEqual(
    waitingFor(messages).map(({ id }) => id),
    [(await world.card()).handoff],
  );
  assert.deepEqual(waitingFor(resumed(messages)), []);
});

test("a stored result with a huge number reaches the model", async (world) => {
  await world.policy({ when: { kind: "action" }, then: "allow" });
  const tools = {
    refund: tool({ inputSchema: z.object({ amount: z.number() }), execute: async () => ({ wei: 1e20 }) }),
  };
  const settings = withHandrail(world.handrail, { task: "SUP-1", agent: "support", tools, gate: true });
  for (const model of [scripted(refund, "Done"), scripted(refund, "Done")]) {
    await (
      await play(world.stream, { model, prompt: "Go", ...settings })
    ).text;
    assert.match(toldTo(model), /"wei":100000000000000000000/);
  }
  assert.equal((await world.handrail.listHandoffs()).length, 1);
});

test("any agent can be briefed, also before its task has begun", async (world) => {
  await addRule(world);
  const model = scripted("Done");
  const prepareStep = briefed(world.handrail, { task: "SUP-1" });
  await (
    await play(world.stream, { model, instructions: "You draft.", prompt: "Go", prepareStep })
  ).text;
  assert.match(callsOf(model)[0].prompt[0].content, /Never promise a date.*You draft\.$/s);
});

test("a tool that streams is reported when it ends, and a receiver that fails closes its delegation", async (world) => {
  await world.policy({ when: { kind: "action" }, then: "allow" });
  async function* execute() {
    yield* ["Working", "Refunded"];
  }
  const tools = { refund: tool({ inputSchema: z.object({ amount: z.number() }), execute }) };
  const agents = {
    drafter: { description: "Drafts", run: ({ prompt }) => Promise.reject(new Error(`Cannot ${prompt}`)) },
  };
  const settings = withHandrail(world.handrail, { task: "SUP-1", agent: "support", tools, agents, gate: true });
  await (
    await play(world.stream, { model: scripted(refund, draft(), "Done"), prompt: "Go", ...settings })
  ).text;
  const [action, delegation, back] = await world.handrail.listHandoffs();
  assert.equal(action.operation.result, "Refunded");
  assert.deepEqual([back.closes, back.document.summary], [delegation.id, "drafter failed: Cannot Draft and send"]);
});
