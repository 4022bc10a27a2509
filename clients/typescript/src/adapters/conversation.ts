/** Reading a conversation for `run.context`. System prompts, reasoning and the contents of files are left out. */

import type { ModelMessage, ToolResultPart } from "ai";

import type { Turn } from "../types.ts";
import type { Conversation } from "./calls.ts";

/** `agent`'s messages, in the AI SDK's form. Mastra gives them in this form too. */
export function turnsIn(messages: readonly ModelMessage[], agent: string): Turn<unknown>[] {
  return messages.flatMap(({ role, content }): Turn<unknown>[] => {
    if (role === "user") return [{ role, text: wordsIn(content) }];
    if (role === "system") return [];
    if (typeof content === "string") return [{ role, name: agent, text: content }];
    // The result of a tool that the provider runs is part of the assistant's message.
    return content.flatMap((part): Turn<unknown>[] => {
      if (part.type === "tool-result") return [{ role: "tool", name: part.toolName, text: resultIn(part.output) }];
      return part.type === "text" ? [{ role, name: agent, text: part.text }] : [];
    });
  });
}

/** What a model is shown of a tool's result. */
export function resultIn(output: ToolResultPart["output"]): unknown {
  if (output.type === "execution-denied") return output.reason ?? "The call was denied.";
  return output.type === "content" ? wordsIn(output.value) : output.value;
}

/** The text of a message, with a mark in the place of each picture or file. */
export function wordsIn(content: string | readonly { type: string; text?: string }[]): string {
  if (typeof content === "string") return content;
  const wordsOf = ({ type, text }: { type: string; text?: string }) =>
    type === "text" ? text : /^(file|image|media)/.test(type) && "[attachment]";
  return content.map(wordsOf).filter(Boolean).join("\n");
}

/** What came before a receiver began: its sender's conversation, and the request in the sender's name. */
export function leadingTo(prompt: string, sender: string, conversation: Conversation): Conversation {
  return () => [...conversation(), { role: "assistant", name: sender, text: prompt }];
}

/** A receiver gets its prompt as a `user` message, but the end user did not write it, and it may hold the briefing. */
export function continuing(earlier: Conversation, own: Conversation): Conversation {
  return () => {
    const turns = own();
    return [...earlier(), ...turns.slice(turns.findLastIndex(({ role }) => role === "user") + 1)];
  };
}
