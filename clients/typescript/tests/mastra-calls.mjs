// What the conformance cases do not reach in Mastra. None of it depends on streaming.
import assert from "node:assert/strict";

import { Agent } from "@mastra/core/agent";
import { Mastra } from "@mastra/core/mastra";
import { InMemoryStore } from "@mastra/core/storage";
import { createTool } from "@mastra/core/tools";
import { Memory } from "@mastra/memory";
import { handrailDelegation, handrailTools, withHandrail } from "handrail-client/mastra";
import { z } from "zod";

import { scripted } from "../examples/scripted.ts";
import {
  COMMENT,
  callsOf,
  comments,
  contextOf,
  pauseAsFirstRelease,
  refund,
  reviewed,
  summary,
  terms,
  toldTo,
} from "./adapters.mjs";
import { begun, eventually, test } from "./world.mjs";

const options = { task: "SUP-1", agent: "support", gate: true };
const allowed = { when: { kind: "action" }, then: "allow" };
const inCents = z.object({ amount: z.number().transform((amount) => amount * 100) });
const agentOf = (id, model, rest) => new Agent({ id, name: id, instructions: "Help.", model, ...rest });
const ask = (id) => ({ tool: "agent-drafter", input: { prompt: "Draft" }, id });

function stored(storage, support) {
  return new Mastra({ agents: { support }, storage, logger: false }).getAgent("support");
}

function refunding(more) {
  const ran = [];
  const execute = async (input) => (ran.push(input), "Refunded");
  return {
    ran,
    tools: { refund: createTool({ id: "refund", description: "Refunds", inputSchema: inCents, execute, ...more }) },
  };
}

test("a default that changes at each parse runs as the card showed it, after a pause", async (world) => {
  const { ran, tools } = refunding({
    inputSchema: inCents.extend({ id: z.string().default(() => crypto.randomUUID()) }),
  });
  const settings = withHandrail(world.handrail, { ...options, tools, pause: true });
  const support = stored(new InMemoryStore(), agentOf("support", scripted(refund, "Done"), settings));
  const { runId } = await support.generate("Help");
  await world.judge("approve");

  await support.resumeGenerate({}, { runId });

  const [{ document }] = await world.handrail.listHandoffs();
  assert.deepEqual([ran, document.arguments.amount], [[document.arguments], 50_000]);
});

test("a run that release 0.1.0 paused resumes, and its tool parses the approved input once", async (world) => {
  const storage = new InMemoryStore();
  const execute = async (input, { agent }) => {
    const { id, url } = await pauseAsFirstRelease(world, "mastra", agent.toolCallId, input);
    return agent.suspend({ handoff: id, url });
  };
  const before = refunding({ inputSchema: z.object({ amount: z.number() }), execute });
  const { runId } = await stored(storage, agentOf("support", scripted(refund), before)).generate("Help");
  await world.judge("approve", { edit: { arguments: { amount: 40 } } });
  const { ran, tools } = refunding();
  const settings = { tools: handrailTools(world.handrail, { ...options, tools, pause: true }) };

  await stored(storage, agentOf("support", scripted("Done"), settings)).resumeGenerate({}, { runId });

  assert.deepEqual([ran, summary(await world.handrail.listHandoffs())], [[{ amount: 4000 }], ["action approved"]]);
});

test("the model is told of an edit whatever the tool returns, and through its own mapping", async (world) => {
  const toModelOutput = (output) => ({ type: "text", value: `Mapped ${output.count ?? output}` });
  for (const [result, more, told] of [
    [undefined, {}, /"A reviewer changed/],
    [7, {}, /A reviewer changed.*"handrailResult":7/],
    [{ count: 7 }, {}, /"count":7,"handrailNote":"A reviewer changed/],
    [7, { toModelOutput }, /Mapped 7\\n\\nA reviewer changed/],
    [{ count: 7 }, { toModelOutput }, /Mapped 7\\n\\nA reviewer changed/],
  ]) {
    const { tools } = refunding({ execute: async () => result, ...more });
    const model = scripted(refund, "Done");
    const settings = withHandrail(world.handrail, { ...options, task: crypto.randomUUID(), tools });
    const running = begun(agentOf("support", model, settings).generate("Help"));
    await world.judge("approve", { edit: { arguments: { amount: 6 } } });
    await running;
    assert.match(toldTo(model), told);
  }
});

test("a tool that gives invalid output, or suspends, is left in doubt", async (world) => {
  await world.policy(allowed);
  for (const more of [{ outputSchema: z.number() }, { execute: (_, { agent }) => agent.suspend({}) }]) {
    const task = crypto.randomUUID();
    const settings = withHandrail(world.handrail, { ...options, task, tools: refunding(more).tools });
    await agentOf("support", scripted(refund, "Done"), settings).generate("Help");
    assert.equal((await world.handrail.listHandoffs({ task }))[0].operation.state, "in_doubt");
  }
});

test("a tool that a gated tool calls with its context still parses its input", async (world) => {
  await world.policy(allowed);
  const inner = refunding();
  const { tools } = refunding({ execute: (_, context) => inner.tools.refund.execute({ amount: 2 }, context) });
  await agentOf("support", scripted(refund, "Done"), withHandrail(world.handrail, { ...options, tools })).generate(
    "Help",
  );
  assert.deepEqual(inner.ran, [{ amount: 200 }]);
});

test("an argument that an MCP tool does not declare never reaches a person", async (world) => {
  const { MCPClient } = await import("@mastra/mcp");
  const client = new MCPClient({ servers: { bank: { url: new URL(world.bank), connectTimeout: 60_000 } } });
  const model = scripted({ tool: "bank_refund", input: { order: "A-7", amount: 5, dry_run: true } }, "Done");
  const settings = withHandrail(world.handrail, { ...options, tools: await client.listTools(), timeoutMs: 50 });

  await agentOf("support", model, settings)
    .generate("Help")
    .finally(() => client.disconnect());

  assert.match(toldTo(model), /`dry_run` is not one of/);
  assert.deepEqual(await world.handrail.listHandoffs(), []);
});

test("one of Mastra's own subagents that has a gated tool with no gate is refused", async (world) => {
  const { tools } = refunding();
  const supportOver = (own) => {
    const drafter = agentOf("drafter", scripted(), { agents: { clerk: agentOf("clerk", scripted(), own) } });
    const model = scripted("Done");
    const settings = withHandrail(world.handrail, { ...options, tools });
    return { model, done: agentOf("support", model, { ...settings, agents: { drafter } }).generate("Help") };
  };

  const open = supportOver({ tools });
  await assert.rejects(open.done, /“refund” is gated, but the subagent “clerk”/);
  assert.deepEqual(callsOf(open.model), []);
  const gated = supportOver(withHandrail(world.handrail, { ...options, agent: "clerk", tools }));
  assert.equal((await gated.done).text, "Done");
});

test("a supervisor's identical delegations are requests of their own, together or under one id", async (world) => {
  await world.policy(reviewed);
  const model = scripted("One", "Two", "Three");
  const drafter = agentOf("drafter", model);
  const support = agentOf("support", scripted([ask("0"), ask("1")], ask("0"), "Done"), { agents: { drafter } });
  const running = begun(support.generate("Help", { delegation: handrailDelegation(world.handrail, options) }));

  await eventually(async () => (await world.handrail.listHandoffs()).length === 2);
  for (const _ of [1, 2, 3]) await world.judge("approve");
  await running;

  assert.equal(callsOf(model).length, 3);
});

test("a supervisor's subagent that pauses runs its tool, and returns once", async (world) => {
  const { ran, tools } = refunding();
  const own = withHandrail(world.handrail, { agent: "drafter", tools, gate: true, pause: true });
  const drafter = agentOf("drafter", scripted(refund, "The draft"), own);
  const support = stored(new InMemoryStore(), agentOf("support", scripted(ask(), "Done"), { agents: { drafter } }));
  const delegation = handrailDelegation(world.handrail, options);
  const { runId, finishReason } = await support.generate("Help", { delegation });
  assert.deepEqual([finishReason, ran], ["suspended", []]);
  await world.judge("approve");

  await support.resumeGenerate({}, { runId, delegation });

  const handoffs = await world.handrail.listHandoffs();
  assert.deepEqual(summary(handoffs), ["delegation approved", "action approved", "return approved"]);
  assert.deepEqual([ran, handoffs[2].document.summary], [[{ amount: 50_000 }], "The draft"]);
});

function lookingUp(id, more) {
  const execute = async () => ({ paid: 640, card: "4111 1111" });
  return createTool({ id, description: "Looks up", inputSchema: z.object({}), execute, ...more });
}

test("a card shows remembered turns and results as their tools hide them, also after a pause", async (world) => {
  const tools = {
    ...refunding().tools,
    mapped: lookingUp("mapped", { toModelOutput: ({ paid }) => ({ type: "text", value: `Paid ${paid}` }) }),
    hidden: lookingUp("hidden", { transform: { display: { output: ({ output }) => ({ paid: output.paid }) } } }),
  };
  const looks = ["mapped", "hidden"].map((tool) => ({ tool, input: {} }));
  const model = scripted("Which order?", ...looks, refund, { tool: "refund", input: { amount: 6 } }, "Done");
  const settings = withHandrail(world.handrail, { ...options, tools, gate: ["refund"], pause: true });
  const support = stored(new InMemoryStore(), agentOf("support", model, { ...settings, memory: new Memory() }));
  const given = { memory: { thread: "thread-1", resource: "user-1" }, maxSteps: 10 };

  await support.generate("It broke", given);
  const { runId } = await support.generate("A-7", given);
  await world.judge("approve");
  await support.resumeGenerate({}, { ...given, runId });

  const before = [
    "user: It broke",
    "assistant support: Which order?",
    "user: A-7",
    "tool mapped: Paid 640",
    'tool hidden: {"paid":640}',
  ];
  const gated = (await world.handrail.listHandoffs()).filter(({ observed }) => !observed);
  assert.deepEqual(gated.map(contextOf), [before, [...before, "tool refund: Refunded"]]);
});

test("Mastra's own subagents have the conversation on their cards, and are given comments", async (world) => {
  const { handrail } = world;
  await world.policy(reviewed, allowed);
  const prompt = JSON.stringify({ allowed_next_action: "Draft", artifacts: [terms] });
  const sender = scripted({ tool: "look_up", input: {} }, { tool: "agent-drafter", input: { prompt } }, "Done");
  const receiver = scripted(refund, "The draft");
  const own = withHandrail(handrail, { agent: "drafter", tools: refunding().tools, gate: true });
  const drafter = agentOf("drafter", receiver, own);
  const settings = withHandrail(handrail, { ...options, tools: { look_up: lookingUp("look_up") }, gate: [] });
  const support = agentOf("support", sender, { ...settings, agents: { drafter } });

  const running = begun(support.generate("It broke", { delegation: handrailDelegation(handrail, options) }));
  await world.judge("approve", { comments });
  await running;

  const given = callsOf(receiver)[0].prompt.at(-1).content[0].text;
  assert.match(JSON.stringify(given), COMMENT);
  assert.match(toldTo(sender), COMMENT);
  const before = ["user: It broke", 'tool look_up: {"paid":640,"card":"4111 1111"}'];
  const gated = (await handrail.listHandoffs()).filter(({ observed }) => !observed);
  assert.deepEqual(gated.map(contextOf), [before, [...before, `assistant support: ${given}`], []]);
});
