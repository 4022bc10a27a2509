/** A paused run. Its messages are all that is saved of it, so they say what it waits for. */

import type { ModelMessage, ToolApprovalRequest, ToolApprovalResponse, ToolResultPart } from "ai";

import { turnOf } from "../adapters/calls.ts";
import { MOVED_ON, withdrawUnused } from "../adapters/ending.ts";
import type { GateOptions } from "../adapters/gate.ts";
import type { Handrail } from "../client.ts";
import { withComments } from "../comments.ts";
import { stringify } from "../json.ts";
import type { Handoff } from "../types.ts";

const WAITING = /^Handoff (\S+) waits for a person in Handrail: (\S+)$/;

export function reasonToWait({ id, url }: Handoff): string {
  return `Handoff ${id} waits for a person in Handrail: ${url}`;
}

export function handoffIn(request: ToolApprovalRequest | undefined): { id: string; url: string } | undefined {
  const [, id, url] = WAITING.exec(request?.reason ?? "") ?? [];
  return id && url ? { id, url } : undefined;
}

export function partsOf(messages: readonly ModelMessage[]) {
  return messages.flatMap(({ content }) => (typeof content === "string" ? [] : [...content]));
}

/** The approval request of a call that is being resumed, and the messages that came before the call's reply. */
export function resumption(messages: readonly ModelMessage[], toolCallId: string) {
  const at = messages.findLastIndex(({ role }) => role === "assistant");
  const parts = messages.at(-1)?.role === "tool" && at >= 0 ? partsOf(messages.slice(at)) : [];
  const own = parts.filter((part) => "toolCallId" in part && part.toolCallId === toolCallId);
  // If that reply's call has its result, this is a later call with the same id.
  if (own.some(({ type }) => type === "tool-result")) return undefined;
  const request = own.find((part) => part.type === "tool-approval-request");
  return request && { request, before: messages.slice(0, at) };
}

/** The handoffs that a paused run waits for. */
export function waitingFor(messages: readonly ModelMessage[]): { id: string; url: string; approvalId: string }[] {
  const parts = partsOf(messages);
  const answered = new Set(parts.map((part) => part.type === "tool-approval-response" && part.approvalId));
  return parts.flatMap((part, index) => {
    if (part.type !== "tool-approval-request" || answered.has(part.approvalId)) return [];
    const handoff = handoffIn(part);
    // A caller may keep a resumed run's results without the responses that `resumed` added.
    const next = parts.slice(index + 1).find((later) => "toolCallId" in later && later.toolCallId === part.toolCallId);
    return handoff && next?.type !== "tool-result" ? [{ ...handoff, approvalId: part.approvalId }] : [];
  });
}

/** The messages with which a paused run goes on. Each call then follows Handrail's verdict, or waits for it. */
export function resumed(messages: readonly ModelMessage[]): ModelMessage[] {
  const content = waitingFor(messages).map(({ approvalId }): ToolApprovalResponse => ({
    type: "tool-approval-response",
    approvalId,
    approved: true,
  }));
  const last = messages.at(-1);
  if (!content.length) return [...messages];
  // The SDK reads responses from the last message alone, which may hold some of the caller's own.
  if (last?.role === "tool") return [...messages.slice(0, -1), { ...last, content: [...last.content, ...content] }];
  return [...messages, { role: "tool", content }];
}

/**
 * The messages with which a conversation goes on after a new message from the user. It withdraws what earlier turns
 * left waiting, and gives their calls the results without which the SDK refuses the messages.
 */
export async function movedOn(
  handrail: Handrail,
  options: { task: string } & Pick<GateOptions, "agent" | "threadId" | "turnId" | "pause">,
  messages: readonly ModelMessage[],
): Promise<ModelMessage[]> {
  if (messages.at(-1)?.role !== "user") return [...messages];
  const waiting = waitingFor(messages);
  const said = messages.filter(({ role }) => role === "user");
  // With no thread id, the turns of this conversation are known by what the user had said before.
  const earlier = new Set(options.threadId ? [] : said.map((_, count) => turnOf(said.slice(0, count))));
  const current = options.turnId ?? turnOf(said);
  const isEarlier = ({ id, document: { run } }: Handoff) =>
    waiting.some((each) => each.id === id) || (options.threadId ? run?.turn_id !== current : earlier.has(run?.turn_id));
  const handoffs = await withdrawUnused(handrail, { ...options, isEarlier });

  return messages.flatMap((message): ModelMessage[] => {
    const parts = partsOf([message]);
    const content = parts.flatMap((request) => {
      if (request.type !== "tool-approval-request") return [];
      const { approvalId, toolCallId } = request;
      const left = waiting.find((each) => each.approvalId === approvalId);
      const call = parts.filter((part) => part.type === "tool-call").find((part) => part.toolCallId === toolCallId);
      if (!left || !call) return [];
      const output = outputFor(handoffs.find(({ id }) => id === left.id));
      const answer = { type: "tool-approval-response", approvalId, approved: false } as const;
      return [answer, { type: "tool-result", toolCallId, toolName: call.toolName, output } as const];
    });
    return content.length ? [message, { role: "tool", content }] : [message];
  });
}

/** A copy of the messages may have been resumed elsewhere, so the model is told what the record says. */
function outputFor(handoff: Handoff | undefined): ToolResultPart["output"] {
  const { state, result } = handoff?.operation ?? {};
  const told = (text: string) => withComments(text, handoff?.outcome?.comments);
  if (state === "succeeded") return { type: "text", value: told(`This was done. Its result: ${stringify(result)}`) };
  if (state === "started" || state === "in_doubt") {
    return { type: "error-text", value: told("This was started and has no result, so it may have happened.") };
  }
  return { type: "execution-denied", reason: told(MOVED_ON) };
}
