/** Telling tool calls apart: which are one request that is sent again, and which only look alike. */

import { AsyncLocalStorage } from "node:async_hooks";

import { sha256 } from "../artifacts.ts";
import { canonical, isRecord } from "../json.ts";
import type { Document, Run, Turn } from "../types.ts";

/** Reads a conversation. It is called only if context is switched on. */
export type Conversation = () => Turn<unknown>[];

/** One tool call by a model. */
export interface Call {
  task: string;
  name: string;
  input: unknown;
  run: Run & { call_id: string };
  /** The same for the calls that a model made in one reply. It means nothing outside this process. */
  reply: string;
  /** What came before the call. It is kept out of `run`, since it is no part of a request's identity. */
  conversation: Conversation;
  signal?: AbortSignal;
}

/** The call that started the receiver which is running now. Its `conversation` ends with the receiver's prompt. */
export const receiving = new AsyncLocalStorage<Call>();

const MOST_KEPT = 10_000;

/** A map for what matters only while a run lasts. Frameworks do not say when one ends, so the oldest entries go. */
export class Recent<Value> extends Map<string, Value> {
  override set(key: string, value: Value): this {
    this.delete(key);
    if (this.size >= MOST_KEPT) this.delete(this.keys().next().value!);
    return super.set(key, value);
  }
}

const identicalCalls = new Recent<string[]>();

/**
 * The server takes an identical request for a retry. So the second of two identical calls in one reply gets the
 * field `repeat: 2`, which also tells the reviewer. Calls with an operation key are meant to be joined.
 */
export function numbered(call: Call, document: Document): Document {
  if (document.operation_key) return document;
  const content = shortDigest([call.reply, { ...document, run: null }]);
  const ids = [...new Set([...(identicalCalls.get(content) ?? []), call.run.call_id])];
  identicalCalls.set(content, ids);
  const repeat = ids.indexOf(call.run.call_id) + 1;
  return repeat > 1 ? { ...document, repeat } : document;
}

/** The idempotency key. Some providers number their calls from 0 in every reply, so the id alone is not enough. */
export function keyOf({ task, run }: Call, document: Document): string {
  const place = [task, run.thread_id, run.turn_id, run.step, run.call_id];
  return `call:${sha256(canonical([place, { ...document, run: null }]))}`;
}

/** The id of the end user's latest message: a digest of all that they have said. */
export function turnOf(messages: readonly unknown[]): string | undefined {
  const said = messages.flatMap((each) => (isRecord(each) && each.role === "user" ? [textOf(each.content)] : []));
  return said.length ? shortDigest(said) : undefined;
}

function textOf(content: unknown): string {
  // Mastra's stored messages hold their parts one level down.
  const parts = isRecord(content) ? content.parts : content;
  return Array.isArray(parts) ? parts.map((part) => (isRecord(part) && part.text) || "").join("") : String(parts);
}

export function shortDigest(value: unknown): string {
  return sha256(canonical(value)).slice(0, 16);
}
