/** Closing what a conversation leaves open: the requests of an earlier turn, and the task itself. */

import type { Handrail } from "../client.ts";
import { HandrailError, Refused, messageOf, warn } from "../errors.ts";
import { fold } from "../names.ts";
import type { Handoff, Task } from "../types.ts";

export const MOVED_ON = "The user sent a new message before this ran.";

interface Conversation {
  task: string;
  agent: string;
  threadId?: string;
  pause?: boolean;
  /** Whether this handoff, which `agent` sent in this thread, is from before the user's latest message. */
  isEarlier(handoff: Handoff): boolean;
}

/**
 * Withdraw what earlier turns asked for and never used, and return the task's handoffs as they then are.
 * It never throws, because an outage must not stop a conversation. The next message tries again.
 */
export async function withdrawUnused(handrail: Handrail, conversation: Conversation): Promise<Handoff[]> {
  const { task, agent, threadId, pause, isEarlier } = conversation;
  const briefly = () => ({ retryMs: 0, signal: AbortSignal.timeout(5000) });
  const complain = (error: unknown) =>
    warn(new HandrailError(`The requests of an earlier turn were not withdrawn. ${messageOf(error)}`));
  const all = (await handrail.listHandoffs({ task }, briefly()).catch(complain)) ?? [];

  const inThread = all.filter(({ document }) => (document.run?.thread_id ?? "") === (threadId ?? ""));
  const turnOf = ({ document }: Handoff) => document.run?.turn_id;
  // A receiver's calls have its sender's turn, so they go with it.
  const turns = new Set(inThread.filter((each) => fold(each.from) === fold(agent) && isEarlier(each)).map(turnOf));
  const isUnused = (handoff: Handoff) => {
    if (handoff.status !== "approved") return handoff.status === "pending";
    if (handoff.kind === "action") return !handoff.operation;
    // A delegation that was waited for in place may be under way. One that paused its run has not begun.
    const hasPaused = handoff.kind === "delegation" && pause && handoff.review && fold(handoff.from) === fold(agent);
    return Boolean(hasPaused) && !all.some(({ closes }) => closes === handoff.id);
  };

  for (const handoff of inThread.filter((each) => turnOf(each) && turns.has(turnOf(each)) && isUnused(each))) {
    Object.assign(handoff, await handrail.withdraw(handoff, MOVED_ON, briefly()).catch(complain));
  }
  return all;
}

/** Mark a task as done. It gives undefined if the conversation made no calls, and so never began its task. */
export async function finishTask(
  handrail: Handrail,
  { task, summary }: { task: string; summary?: string },
): Promise<Task | undefined> {
  try {
    return await handrail.finish(task, summary);
  } catch (error) {
    if (error instanceof Refused && error.code === "not_found") return undefined;
    throw error;
  }
}
