/** The set-ups of a Mastra agent that cannot be gated. Each is refused before a model is called. */

import type { Agent } from "@mastra/core/agent";
import type { RequestContext } from "@mastra/core/request-context";

import { replacementsFor } from "../adapters/subagents.ts";

/** Mastra runs the agents in an agent's own `agents` setting itself, so their tools cannot be replaced. */
export async function refuseOpenSubagents(parent: Agent, requestContext?: RequestContext): Promise<void> {
  const found = new Set([parent]);
  for (const agent of found) {
    // A remote subagent has no tools or subagents that can be listed.
    for (const subagent of Object.values((await agent.listAgents?.({ requestContext })) ?? {})) {
      found.add(subagent as Agent);
    }
    if (agent === parent || !agent.listTools) continue;
    const [open] = Object.keys(replacementsFor(agent.id, await toolsOf(agent, requestContext)));
    if (open) {
      throw new TypeError(
        `“${open}” is gated, but the subagent “${agent.id}” could call it with no approval. ` +
          "Gate it in that agent too, or pass the agent to the adapter's `agents` rather than Mastra's.",
      );
    }
  }
}

export async function toolsOf(agent: Agent, requestContext?: RequestContext) {
  const { toolsets = {} } = await agent.getDefaultOptions({ requestContext });
  return Object.assign({}, await agent.listTools({ requestContext }), ...Object.values(toolsets));
}

/** A workflow's agent step waits for the agent's answer, so it would never end if the agent suspended. */
export function refusePausingStep(agent: Agent): void {
  const hasAgent = (entry: any): boolean => {
    if (typeof entry !== "object" || entry === null) return false;
    if (entry.type === "agent" || entry.component === "AGENT") return (entry.agentId ?? entry.id) === agent.id;
    return Object.values(entry).some(hasAgent);
  };
  const workflows = Object.values(agent.getMastraInstance()?.listWorkflows() ?? {});
  const workflow = workflows.find(({ serializedStepGraph }) => hasAgent(serializedStepGraph));
  if (workflow) {
    throw new TypeError(
      `“${agent.id}” cannot pause, because it is a step of the workflow “${workflow.id}”, which would never go on. ` +
        "Leave out `pause`, so that its calls wait in place.",
    );
  }
}
