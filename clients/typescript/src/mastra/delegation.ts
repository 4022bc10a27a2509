/** Hooks for a supervisor that uses Mastra's own `agents`. */

import type { DelegationConfig, DelegationStartContext, DelegationStartResult } from "@mastra/core/agent";

import { type Call, Recent } from "../adapters/calls.ts";
import { leadingTo, turnsIn } from "../adapters/conversation.ts";
import { Gate } from "../adapters/gate.ts";
import type { Handrail } from "../client.ts";
import { withComments } from "../comments.ts";
import { Incomplete, messageOf, warn } from "../errors.ts";
import { isRecord, parse } from "../json.ts";
import type { Handoff } from "../types.ts";
import { type Options, SENDER, callAt, passOn } from "./calls.ts";
import { messagesOfRuns, turnsInStored } from "./conversation.ts";

export interface DelegationOptions extends Omit<Options, "gate" | "pause" | "operationKeys"> {
  /** The subagents that wait for Handrail, or `true` for all. The rest are only reported. */
  gate: readonly { id: string }[] | true;
}

/** The value of `delegation` in a run's options. These hooks cannot suspend a run, so they wait in place. */
export function handrailDelegation(handrail: Handrail, given: DelegationOptions): DelegationConfig {
  if (given.gate !== true && !given.gate.every((agent) => agent.id)) {
    throw new TypeError("`gate` takes the subagents themselves, so that a misspelt name cannot leave one open.");
  }
  const options = { ...given, gate: given.gate === true || given.gate.map((agent) => agent.id) };
  const gate = new Gate(handrail, options);
  const running = new Map<string, { call: Call; handoff: Handoff | null }>();
  const idOf = (context: { runId: string; toolCallId: string }) => `${context.runId} ${context.toolCallId}`;
  // The hooks are not told which reply a call is in, so they go by the ids of the run's calls that have ended.
  const ended = new Recent<string[]>();
  const end = ({ runId, toolCallId }: { runId: string; toolCallId: string }) =>
    ended.set(runId, [...(ended.get(runId) ?? []), toolCallId]);

  const start = async (context: DelegationStartContext): Promise<DelegationStartResult> => {
    const earlier = ended.get(context.runId) ?? [];
    const step = String(earlier.filter((id) => id === context.toolCallId).length);
    const stored = messagesOfRuns.get(context.runId)?.deref();
    const turns = () => (stored ? turnsInStored(stored, gate.agent) : turnsIn(context.messages as never, gate.agent));
    const place = { ...context, turns, step, reply: String(earlier.length) };
    const call = callAt(place, context.primitiveId, formIn(context.prompt), gate, options);
    context.requestContext.set(SENDER, { task: call.task, run: call.run });
    const begin = (prompt: string, handoff: Handoff | null) => {
      passOn(context.requestContext, leadingTo(prompt, gate.agent, call.conversation));
      running.set(idOf(context), { call, handoff });
    };
    if (!gate.holds(call.name)) {
      gate.observe(call, gate.route(call));
      begin(context.prompt, null);
      return {};
    }
    const { handoff, prompt, briefing, answer } = await gate.admit(call, await gate.submit(call, gate.route(call)));
    if (answer !== undefined) {
      end(context);
      const done = `This is done already. It answered: ${answer}`;
      return { proceed: false, rejectionReason: withComments(done, handoff.outcome.comments) };
    }
    begin(prompt, handoff);
    // This also replaces any `instructions` from the sending model, which no reviewer saw.
    return { modifiedPrompt: prompt, modifiedInstructions: briefing };
  };

  return {
    // Otherwise a hook that throws lets the receiver run.
    hookErrorStrategy: "throw",
    async onDelegationStart(context) {
      try {
        return await start(context);
      } catch (error) {
        end(context);
        if (!gate.holds(context.primitiveId)) return warn(error);
        const form = error instanceof Incomplete && JSON.stringify(await gate.form(context.primitiveId));
        const advice = form ? `\nWrite \`prompt\` as one JSON object with this schema: ${form}` : "";
        return { proceed: false, rejectionReason: messageOf(error) + advice };
      }
    },
    async onDelegationComplete(context) {
      const started = running.get(idOf(context));
      running.delete(idOf(context));
      // A subagent that has suspended is not done. Mastra calls both hooks again when it resumes.
      if (!started || context.result.finishReason === "suspended") return;
      end(context);
      if (!context.success) return gate.fail(started.call, started.handoff, context.error);
      await gate.reportBack(started.call, started.handoff, context.result.text);
      const comments = started.handoff?.outcome?.comments;
      return comments && { resultText: withComments(context.result.text, comments) };
    },
  };
}

/** Mastra's tool takes only a prompt, so a contract's fields come as JSON inside it. */
function formIn(prompt: string): unknown {
  try {
    const form = parse(prompt);
    return isRecord(form) ? form : prompt;
  } catch {
    return prompt;
  }
}
