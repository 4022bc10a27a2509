/** Running an agent that is handed work, and briefing any agent. */

import { type Instructions, ToolLoopAgent, type ToolLoopAgentSettings } from "ai";

import type { Assignment } from "../adapters/gate.ts";
import { replacementsFor } from "../adapters/subagents.ts";
import type { Handrail } from "../client.ts";
import { Refused } from "../errors.ts";

/** An agent that can be handed work: the settings of a `ToolLoopAgent`, or a function that runs one of your own. */
export type Receiver = { description: string } & (
  ToolLoopAgentSettings<never, any> | { run(given: Assignment & { abortSignal?: AbortSignal }): PromiseLike<string> }
);

/** A `prepareStep` that puts the task's briefing, as it is at each step, above an agent's instructions. */
export function briefed(handrail: Handrail, { task, agent }: { task: string; agent?: string }) {
  return async ({ initialInstructions }: { initialInstructions: Instructions | undefined }) => {
    const briefing = await handrail.briefing(task, { agent }).catch((error: unknown) => {
      // The project's rules hold before a task's first handoff too.
      if (error instanceof Refused && error.code === "not_found") return handrail.briefing();
      throw error;
    });
    return { instructions: above(initialInstructions, briefing) };
  };
}

export async function receive(name: string, receiver: Receiver, given: Assignment, abortSignal?: AbortSignal) {
  if ("run" in receiver) return receiver.run({ ...given, abortSignal });
  const { description: _, ...settings } = receiver;
  const agent = new ToolLoopAgent<never, any, any, never>({
    ...settings,
    tools: settings.tools && { ...settings.tools, ...replacementsFor(name, settings.tools) },
    telemetry: { functionId: name, ...settings.telemetry },
    instructions: given.briefing ? above(settings.instructions, given.briefing) : settings.instructions,
  });
  return (await agent.generate({ prompt: given.prompt, abortSignal })).text;
}

function above(own: Instructions | undefined, briefing: string): Instructions {
  if (typeof own === "object") return [{ role: "system", content: briefing }, ...[own].flat()];
  return own ? `${briefing}\n\n${own}` : briefing;
}
