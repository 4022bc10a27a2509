import { cp, mkdtemp, readFile, rm, writeFile } from "node:fs/promises";

import { Agent } from "@mastra/core/agent";
import { Mastra } from "@mastra/core/mastra";
import { InMemoryStore } from "@mastra/core/storage";
import { createTool } from "@mastra/core/tools";
import { createStep, createWorkflow } from "@mastra/core/workflows";
import { LibSQLStore } from "@mastra/libsql";
import { Memory } from "@mastra/memory";
import { finishTask, handrailTools, withHandrail } from "handrail-client/mastra";
import { z } from "zod";

import { DECLINED, schemas } from "./stage.mjs";

function agentsOf(stage, bank) {
  const { handrail } = stage;
  const toolOf = (id, body) =>
    createTool({ id, description: id, inputSchema: schemas[id], execute: async (input) => body(input) });
  const refund = stage.case.mcp
    ? bank.bank_refund
    : toolOf("refund", (input) => stage.refund(input, { error: true, message: DECLINED }));
  const ship = toolOf("ship", (input) => stage.ship(input));
  const look_up_order = toolOf("look_up_order", (input) => stage.lookUpOrder(input));
  const agentOf = (id, rest) =>
    new Agent({ id, name: id, instructions: id, model: stage.model(id, "agent-"), ...rest });

  const own = stage.case.bare_subagent
    ? { tools: { refund } }
    : withHandrail(handrail, stage.options("checker", { refund }));
  const [checker, drafter] = [agentOf("checker", own), agentOf("drafter")];
  const settings = withHandrail(handrail, stage.options("researcher", { look_up_order, refund, ship }, { checker }));
  const transfers = handrailTools(handrail, { ...stage.options("researcher", {}, { drafter }), kind: "transfer" });
  const tools = async () => ({ ...(await settings.tools()), ...(await transfers()) });
  const memory = stage.case.sequence ? undefined : new Memory();
  return { researcher: agentOf("researcher", { ...settings, tools, memory }), drafter };
}

function sequenceOf({ researcher, drafter }) {
  return createWorkflow({ id: "sequence", inputSchema: z.object({ prompt: z.string() }), outputSchema: z.any() })
    .then(createStep(researcher))
    .map(async ({ inputData }) => ({ prompt: inputData.text }))
    .then(createStep(drafter))
    .commit();
}

export async function play(stage) {
  const { mcp: url } = stage.case;
  const servers = { bank: { url: url && new URL(url), onToolError: "return", connectTimeout: 60_000 } };
  const client = url && new (await import("@mastra/mcp")).MCPClient({ id: crypto.randomUUID(), servers });
  try {
    return await withSavedState(stage, agentsOf(stage, await client?.listTools()));
  } finally {
    await client?.disconnect();
  }
}

/** Mastra drops a run's snapshot when it ends, so each run works on a copy, as one from a restored backup would. */
async function withSavedState(stage, agents) {
  const { case: given } = stage;
  const [saved, working] = [`${stage.folder}/saved`, await mkdtemp(`${stage.folder}/run-`)];
  if (given.mode === "resume") await cp(saved, working, { recursive: true });
  const storage =
    given.mode === "wait" ? new InMemoryStore() : new LibSQLStore({ id: "store", url: `file:${working}/mastra.db` });
  const workflows = given.sequence ? { sequence: sequenceOf(agents) } : {};
  const mastra = new Mastra({ agents, workflows, storage, logger: false });
  const earlier = given.mode === "resume" ? JSON.parse(await readFile(`${working}/paused.json`, "utf8")) : undefined;

  const { text, paused } = await (given.sequence ? runSequence : converse)(stage, mastra, earlier);

  if (paused && (given.mode === "pause" || given.save)) {
    await writeFile(`${working}/paused.json`, JSON.stringify(paused));
    await rm(saved, { recursive: true, force: true });
    await cp(working, saved, { recursive: true });
  }
  if (given.finish) await finishTask(stage.handrail, { task: given.task, summary: given.finish });
  return paused ? "paused" : text;
}

async function converse({ case: given, signal }, mastra, earlier) {
  const agent = mastra.getAgent("researcher");
  const options = { memory: { thread: "thread-1", resource: "user-1" }, maxSteps: 10, abortSignal: signal };
  let result;
  const take = async (output) => (result = given.stream ? await output.getFullOutput() : output);
  if (earlier && !given.then) {
    await take(await agent[given.stream ? "resumeStream" : "resumeGenerate"]({}, { ...options, ...earlier }));
  } else {
    for (const message of given.then ? [given.then] : given.messages) {
      await take(await agent[given.stream ? "stream" : "generate"](message, options));
    }
  }
  if (result.error) throw result.error;
  const { finishReason, runId, suspendPayload, steps } = result;
  if (finishReason === "suspended") return { paused: { runId, toolCallId: suspendPayload.toolCallId } };
  return { text: steps.at(-1).text };
}

async function runSequence({ case: given }, mastra, earlier) {
  const run = await mastra.getWorkflow("sequence").createRun(earlier);
  const result = await (earlier
    ? run.resume({ resumeData: {} })
    : run.start({ inputData: { prompt: given.messages[0] } }));
  if (result.status === "failed") throw result.error;
  return result.status === "suspended" ? { paused: { runId: run.runId } } : { text: result.result.text };
}
