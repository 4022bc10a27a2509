import assert from "node:assert/strict";
import { cp, mkdir } from "node:fs/promises";
import { dirname } from "node:path";

import { Agent } from "@mastra/core/agent";
import { Mastra } from "@mastra/core/mastra";
import { createTool } from "@mastra/core/tools";
import { createStep, createWorkflow } from "@mastra/core/workflows";
import { LibSQLStore } from "@mastra/libsql";
import { handrailDelegation, handrailTools, signoffStep } from "handrail-client/mastra";
import { z } from "zod";

import { scripted } from "../examples/scripted.ts";
import { addRule, callsOf, contract, describe, reviewed, summary, toldTo } from "./adapters.mjs";
import { begun, test } from "./world.mjs";

const agentOf = (id, model, rest) => new Agent({ id, name: id, instructions: "You draft.", model, ...rest });
const storeIn = (folder) => new LibSQLStore({ id: "store", url: `file:${folder}/mastra.db` });

async function run({ handrail, stream, script, options, saved, folder, seen = {}, prompt = "Help", receiverScript }) {
  const named = (call) => (call.tool === "drafter" ? { ...call, tool: "agent-drafter" } : call);
  const turns = script.map((turn) => (Array.isArray(turn) ? turn.map(named) : named(turn)));
  const [sender, receiver, ran] = [scripted(...turns), scripted(...(receiverScript ?? ["The draft"])), []];
  Object.assign(seen, { sender, receiver });
  const execute = async ({ amount: cents }) => {
    ran.push(cents / 100);
    if (cents === 1300) throw new Error("The bank timed out");
    return `Refunded ${cents / 100}`;
  };
  // A transform shows whether the input is parsed exactly once.
  const inputSchema = z.object({ amount: z.number().overwrite((amount) => amount * 100) });
  const tools = {
    refund: createTool({ id: "refund", description: "Refunds", inputSchema, outputSchema: z.string(), execute }),
  };
  const drafter = agentOf("drafter", receiver, {
    tools: handrailTools(handrail, { agent: "drafter", tools, gate: true }),
  });
  const settings = { task: "SUP-1", agent: "support", threadId: "thread-1", tools, agents: { drafter }, gate: true };
  const support = agentOf("support", sender, { tools: handrailTools(handrail, { ...settings, ...options }) });
  const store = saved?.store ?? `${folder}/${crypto.randomUUID()}`;
  if (options?.pause) await mkdir(store, { recursive: true });
  new Mastra({ agents: { support, drafter }, logger: false, storage: options?.pause ? storeIn(store) : undefined });

  const output = await (saved
    ? support[stream ? "resumeStream" : "resumeGenerate"]({ approved: true }, { runId: saved.runId })
    : support[stream ? "stream" : "generate"](prompt));
  const result = stream ? await output.getFullOutput() : output;
  // Mastra drops a run's snapshot when it ends, so resuming twice takes a copy, as a restored backup would be.
  const copy = async () => {
    assert.equal(result.finishReason, "suspended");
    assert.match(result.suspendPayload.suspendPayload.url, /^http/);
    const to = `${dirname(store)}/${crypto.randomUUID()}`;
    await cp(store, to, { recursive: true });
    return { store: to, runId: result.runId };
  };
  return { text: result.text, sender, receiver, ran, saved: copy };
}

describe({ name: "mastra", run });

function supervise({ handrail, stream }, prompts, isGated = true) {
  const turns = prompts.map((prompt) => ({ tool: "agent-drafter", input: { prompt, instructions: "Also publish" } }));
  const [sender, receiver] = [scripted(...turns, "Done"), scripted("The draft")];
  const drafter = agentOf("drafter", receiver);
  const support = agentOf("support", sender, { agents: { drafter } });
  const delegation = handrailDelegation(handrail, { task: "SUP-1", agent: "support", gate: isGated ? [drafter] : [] });
  const done = support[stream ? "stream" : "generate"]("Help", { delegation }).then((result) => result.text);
  return { sender, receiver, done: begun(done) };
}

test("a supervisor's own subagents are repaired, held, rejected and briefed", async (world) => {
  await addRule(world);
  await world.policy(reviewed);
  await world.admin("PUT", "/contracts/drafting", contract);
  const form = (jurisdiction) => JSON.stringify({ allowed_next_action: "Draft", jurisdiction });
  const { sender, receiver, done } = supervise(world, ["Draft", form("Norway"), form("Sweden")]);
  await world.judge("reject", { reason: "Wrong country" });
  await world.card();
  assert.match(toldTo(sender), /incomplete.*Whose law governs.*Wrong country/);
  assert.deepEqual(callsOf(receiver), []);
  await world.judge("approve");
  await done;
  const prompt = JSON.stringify(callsOf(receiver)[0].prompt);
  assert.match(prompt, /Never promise a date.*Sweden/);
  assert.doesNotMatch(prompt, /Also publish/);
  assert.equal(summary(await world.handrail.listHandoffs()).at(-1), "return approved");
});

test("with the server down, only a supervisor's ungated subagents run", async (world) => {
  let isDown = true;
  const { handrail } = await world.behind(() => isDown && "request", { retryMs: 50 });
  for (const [isGated, runs] of [
    [true, 0],
    [false, 1],
  ]) {
    const { receiver, done } = supervise({ ...world, handrail }, ["Draft"], isGated);
    await done;
    assert.equal(callsOf(receiver).length, runs);
  }
  isDown = false;
  await handrail.flush();
  assert.deepEqual(summary(await handrail.listHandoffs()), ["delegation recorded", "return recorded"]);
});

test("a workflow suspends until its phase is signed off", async ({ handrail, admin, judge, card, folder }) => {
  await admin("PUT", "/phases", { phases: [{ name: "Draft" }] });
  await handrail.openTask({ ref: "SUP-1" });
  const published = [];
  const schema = z.object({ task: z.string(), text: z.string() });
  const shape = { inputSchema: schema, outputSchema: schema };
  const runOf = (runId) => {
    const signoff = signoffStep(handrail, {
      schema,
      phase: "Draft",
      task: ({ task }) => task,
      summary: ({ text }) => text,
    });
    const execute = async ({ inputData }) => (published.push(inputData.text), inputData);
    const flow = createWorkflow({ id: "flow", ...shape })
      .then(signoff)
      .then(createStep({ id: "publish", ...shape, execute }));
    const mastra = new Mastra({ workflows: { flow: flow.commit() }, storage: storeIn(folder), logger: false });
    return mastra.getWorkflow("flow").createRun({ runId });
  };
  const start = async (text) => (await runOf(text)).start({ inputData: { task: "SUP-1", text } });
  const resume = async (text) => (await runOf(text)).resume({ step: "signoff-Draft", resumeData: { approved: true } });

  assert.equal((await start("first")).steps["signoff-Draft"].suspendPayload.review, (await card()).id);
  assert.equal((await resume("first")).status, "suspended");
  await judge("reject", { reason: "Clause 2 is missing" });
  assert.match((await resume("first")).error.message, /Clause 2 is missing/);
  assert.equal((await start("second")).status, "suspended");
  await judge("approve");
  assert.equal((await resume("second")).status, "success");
  assert.deepEqual(published, ["second"]);
});
