/** Reading a Mastra run's conversation for `run.context`. */

import type { MastraDBMessage } from "@mastra/core/agent";
import { getTransformedToolPayload } from "@mastra/core/tools";

import { Recent } from "../adapters/calls.ts";
import { resultIn, wordsIn } from "../adapters/conversation.ts";
import { isRecord } from "../json.ts";
import type { Turn } from "../types.ts";

type Part = MastraDBMessage["content"]["parts"][number];

/** `agent`'s messages, in the form in which Mastra stores them. */
export function turnsInStored(messages: readonly MastraDBMessage[], agent: string): Turn<unknown>[] {
  return messages.flatMap((message): Turn<unknown>[] => {
    const { role, content } = message;
    if (isFromTheUser(message)) return [{ role: "user", text: wordsIn(content.parts) }];
    if (role !== "assistant") return [];
    return content.parts.flatMap((part): Turn<unknown>[] => {
      if (part.type === "text") return [{ role, name: agent, text: part.text }];
      if (part.type !== "tool-invocation") return [];
      // A call that has no result yet has no text, and so is not sent.
      return [{ role: "tool", name: part.toolInvocation.toolName, text: resultOf(part) }];
    });
  });
}

function isFromTheUser({ id, role, content }: MastraDBMessage): boolean {
  // Observational memory puts a reminder of its own in the user's role.
  if (role !== "signal") return role === "user" && id !== "om-continuation";
  const signal = content.metadata?.signal;
  return isRecord(signal) && ["user", "user-message"].includes(String(signal.type));
}

/** A tool's `transform` and `toModelOutput` are how its developer hides parts of a result, so they apply here too. */
function resultOf({ toolInvocation: call, providerMetadata }: Extract<Part, { type: "tool-invocation" }>): unknown {
  for (const target of ["display", "transcript"] as const) {
    const phase = call.state === "output-error" ? "error" : "output-available";
    const shown = getTransformedToolPayload(providerMetadata, target, phase);
    if (shown) return shown.transformed;
  }
  const mapped = providerMetadata?.mastra?.modelOutput;
  if (mapped != null) return isRecord(mapped) && "value" in mapped ? resultIn(mapped as never) : mapped;
  return call.state === "output-denied" ? "The call was denied." : (call.errorText ?? call.result);
}

/**
 * Each run's live array of messages, by run id, as its tools were given it. Mastra's delegation hooks get the messages
 * without the tools' results, so they look here first.
 */
export const messagesOfRuns = new Recent<WeakRef<readonly MastraDBMessage[]>>();
