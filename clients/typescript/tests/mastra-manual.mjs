// The snippets in docs/mastra.md.
import assert from "node:assert/strict";

import { Agent } from "@mastra/core/agent";
import { Mastra } from "@mastra/core/mastra";
import { createTool } from "@mastra/core/tools";
import { createStep, createWorkflow } from "@mastra/core/workflows";
import { LibSQLStore } from "@mastra/libsql";
import { handrailTools } from "handrail-client/mastra";
import { z } from "zod";

import { scripted } from "../examples/scripted.ts";
import { addRule, callsOf, refund, reviewed, summary } from "./adapters.mjs";
import { LATER, cut, run } from "./snippets.mjs";
import { begun, test } from "./world.mjs";

const agentOf = (id, model, rest) => new Agent({ id, name: id, instructions: "Be kind.", model, ...rest });
const mastraOf = (folder, parts) =>
  new Mastra({ ...parts, logger: false, storage: new LibSQLStore({ id: "store", url: `file:${folder}/mastra.db` }) });

function codeIn({ snippets }) {
  assert.equal(snippets.length, 3);
  const [pause, supervisor, signoff] = snippets;
  return { pause, supervisor, signoff };
}

test("the manual's suspended run is resumed from storage, only after the verdict", async (world) => {
  const [pausing, resuming] = cut(codeIn(world).pause, LATER);
  const ran = [];
  const supportWith = (...script) => {
    const execute = async ({ amount }) => ran.push(amount);
    const inputSchema = z.object({ amount: z.number() });
    const tools = { refund: createTool({ id: "refund", description: "Refunds", inputSchema, execute }) };
    const options = { task: "SUP-16", agent: "support", tools, gate: ["refund"], pause: true };
    const support = agentOf("support", scripted(...script), { tools: handrailTools(world.client(), options) });
    return mastraOf(world.folder, { agents: { support } }).getAgent("support");
  };

  const { finishReason, runId, suspendPayload } = await run(pausing, { support: supportWith(refund) });
  const resume = async () => (await run(resuming, { support: supportWith("Done"), runId, suspendPayload })).last;

  const [{ id, url }] = await world.handrail.listHandoffs();
  assert.deepEqual([finishReason, suspendPayload.suspendPayload], ["suspended", { handoff: id, url }]);
  assert.deepEqual([(await resume()).finishReason, ran], ["suspended", []]);
  await world.judge("approve", { edit: { arguments: { amount: 40 } } });
  assert.deepEqual([(await resume()).text, ran], ["Done", [40]]);
});

test("the manual's hooks hold a supervisor's subagent, and brief it after its instructions", async (world) => {
  await addRule(world);
  await world.policy(reviewed);
  const model = scripted("We are sorry.");
  const writer = agentOf("writer", model);
  const asking = scripted({ tool: "agent-writer", input: { prompt: "Draft an apology" } }, "Done");
  const supervisor = agentOf("support", asking, { agents: { writer } });

  const running = begun(run(codeIn(world).supervisor, { handrail: world.handrail, supervisor, writer }));
  await Promise.race([running, world.card()]);
  assert.deepEqual(callsOf(model), []);
  await world.judge("approve");

  assert.equal((await running).last.text, "Done");
  const prompt = JSON.stringify(callsOf(model)[0].prompt);
  assert.match(prompt, /Be kind\..*Never promise a date/);
  assert.match(prompt, /My parcel never came/);
  const handoffs = await world.handrail.listHandoffs({ task: "SUP-16" });
  assert.deepEqual(summary(handoffs), ["delegation approved", "return approved"]);
});

test("the manual's workflow publishes only once its phase is signed off", async (world) => {
  const [building, resuming] = cut(codeIn(world).signoff, "await run.resume");
  await world.admin("PUT", "/phases", { phases: [{ name: "Draft" }] });
  await world.handrail.openTask({ ref: "SUP-16" });
  const published = [];
  const schema = z.object({ task: z.string(), text: z.string() });
  const shape = { inputSchema: schema, outputSchema: schema };
  const stepOf = (id, work) => createStep({ id, ...shape, execute: async ({ inputData }) => work(inputData) });
  const draft = stepOf("draft", (input) => ({ ...input, text: "We are sorry." }));
  const publish = stepOf("publish", (input) => (published.push(input.text), input));
  const workflow = createWorkflow({ id: "workflow", ...shape });

  await run(building, { handrail: world.handrail, schema, workflow, draft, publish });
  const flow = await mastraOf(world.folder, { workflows: { workflow } }).getWorkflow("workflow").createRun();
  const { steps } = await flow.start({ inputData: { task: "SUP-16", text: "" } });
  const resume = async () => (await run(resuming, { run: flow })).last.status;

  const { id, url } = await world.card();
  assert.deepEqual(steps["signoff-Draft"].suspendPayload, { review: id, url });
  assert.deepEqual([await resume(), published], ["suspended", []]);
  await world.judge("approve");
  assert.deepEqual([await resume(), published], ["success", ["We are sorry."]]);
});
