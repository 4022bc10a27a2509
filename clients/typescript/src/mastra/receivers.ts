/** Running an agent that is handed work, so that it cannot get past its caller's gate. */

import type { Agent } from "@mastra/core/agent";
import { RequestContext } from "@mastra/core/request-context";

import type { Call } from "../adapters/calls.ts";
import type { Assignment } from "../adapters/gate.ts";
import { replacementsFor } from "../adapters/subagents.ts";
import { type Context, SENDER } from "./calls.ts";
import { refuseOpenSubagents, toolsOf } from "./setups.ts";

// Mastra keeps these from its own subagents too: a receiver must not write to its sender's thread.
const SENDERS_OWN = ["MastraMemory", "mastra__threadId", "mastra__resourceId", "mastra__inheritedMemory"];

export async function receive(agent: Agent, { prompt, briefing }: Assignment, call: Call, context: Context) {
  const requestContext = new RequestContext();
  for (const [key, value] of context.requestContext?.entries() ?? []) {
    if (!SENDERS_OWN.includes(String(key))) requestContext.set(String(key), value);
  }
  requestContext.set(SENDER, { task: call.task, run: call.run });
  const all = [briefing, await agent.getInstructions({ requestContext })].flat().filter(Boolean);
  const instructions = all.map((each) =>
    typeof each === "string" ? { role: "system" as const, content: each } : each,
  );
  await refuseOpenSubagents(agent, requestContext);
  // A toolset's tools take the place of the agent's own tools of the same names.
  const toolsets = { handrail: replacementsFor(call.name, await toolsOf(agent, requestContext)) };
  const { tracingContext } = context;
  const result = await agent.generate(prompt, {
    instructions,
    toolsets,
    requestContext,
    tracingContext,
    abortSignal: call.signal,
  });
  call.signal?.throwIfAborted();
  if (result.error) throw result.error;
  if (result.finishReason === "suspended") throw new Error(`${call.name} suspended, which it cannot do inside a tool.`);
  return result.text;
}
