/** `run.context`: the latest turns of a conversation, which a card shows so that a reviewer sees why an agent asks. */

import { messageOf } from "./errors.ts";
import { stringify } from "./json.ts";
import type { ContextOptions } from "./options.ts";
import type { Document, Turn } from "./types.ts";

const DEFAULT_CHARS = 8000;
const MOST_CHARS = 32_000; // The server's limit
const MOST_TURNS = 20;
const TURN_CHARS = 2000;
const LABEL_CHARS = 100;
const CONTROLS = /[\p{Cc}\u2028\u2029]+/gu; // The server refuses a role or a name that has any.
const MARK = "[… cut]";
const KEY_BEGINS = /-{4,5} ?BEGIN [A-Z0-9 ]{0,24}PRIVATE KEY/g;
const KEY_ENDS = /-{4,5} ?END [A-Z0-9 ]{0,24}PRIVATE KEY( BLOCK)? ?-{4,5}/;

/** How many characters of context to send. `HANDRAIL_CONTEXT=0` overrides the option. */
export function contextSize(option: boolean | number = true): number {
  const size = option === true ? DEFAULT_CHARS : option === false ? 0 : option;
  if (!Number.isInteger(size) || size < 0 || size > MOST_CHARS) {
    throw new TypeError("`context` must be true, false or a whole number of characters up to 32,000.");
  }
  return /^\s*(0|false|no|off)\s*$/i.test(globalThis.process?.env.HANDRAIL_CONTEXT ?? "") ? 0 : size;
}

export function withoutContext(document: Document): Document {
  if (!document.run?.context) return document;
  const { context: _, ...run } = document.run;
  return { ...document, run };
}

/** The document with as much of its context as fits. If that cannot be read, the request goes without it. */
export function withContext(
  document: Document,
  { context: option, conversation = () => document.run?.context ?? [] }: ContextOptions,
  onError: (error: unknown) => void,
): Document {
  const [size, bare] = [contextSize(option), withoutContext(document)];
  if (!size || document.observed) return bare;
  try {
    const context = fitted(conversation(), size);
    return context.length ? { ...bare, run: { ...bare.run, context } } : bare;
  } catch (cause) {
    const message = "The conversation could not be read, so this request has no context.";
    onError(new Error(`${message} ${messageOf(cause)}`, { cause }));
    return bare;
  }
}

/** The latest turns within `size` characters, oldest first. The end user's latest message is kept however old it is. */
function fitted(conversation: readonly Turn<unknown>[], size: number): Turn[] {
  const isBlank = (text: unknown) => text == null || (typeof text === "string" && !text.trim());
  const turns = conversation.filter(({ role, text }) => !["system", "developer"].includes(role) && !isBlank(text));
  const asked = turns.findLastIndex(({ role }) => role === "user");
  const others = [...turns.keys()].reverse().filter((place) => place !== asked);
  const kept: Turn[] = [];
  for (const place of (asked < 0 ? others : [asked, ...others]).slice(0, MOST_TURNS)) {
    const { role, name, text: said } = turns[place]!;
    const whole = asText(said);
    const text = cut(whole, Math.min(size, TURN_CHARS));
    if (!text) break;
    const label = (given?: string) => cut(asText(given ?? ""), LABEL_CHARS).replace(CONTROLS, " ").trim();
    kept[place] = { role: label(role), name: label(name) || undefined, text };
    if (whole.length > size && size < TURN_CHARS) break;
    size -= text.length;
  }
  return kept.filter(Boolean);
}

/**
 * The start of the text and a mark, in at most `most` characters. It is empty if not even the mark fits.
 *
 * The server would not recognise half a credential, and would store it. So the cut never falls inside a private key,
 * or inside a word: no other credential holds a space or one of `"<>`. Scripts that are written without spaces can be
 * cut anywhere but in a URL, whose password is the only credential that can hold characters outside ASCII.
 */
function cut(text: string, most: number): string {
  if (text.length <= most) return text;
  const room = most - MARK.length - 1;
  if (room < 0) return "";
  // With one more character, so that a word which ends exactly at the limit is kept.
  let start = text
    .slice(0, room + 1)
    .replace(/:(\/\/|\\\/\\\/)[^\s"<>]*$/, "")
    .replace(/[!#-;=?-~]+$/, "")
    .slice(0, room)
    .replace(/[\ud800-\udbff]$/, "");
  const unfinished = [...start.matchAll(KEY_BEGINS)].find(({ index }) => !KEY_ENDS.test(start.slice(index)));
  if (unfinished) start = start.slice(0, unfinished.index);
  return `${start.trimEnd()} ${MARK}`.trimStart();
}

function asText(said: unknown): string {
  let text: string;
  try {
    text = typeof said === "string" ? said : stringify(said);
  } catch {
    // One result that holds NaN or a Map must not cost the reviewer the whole conversation.
    text = looseJson(said);
  }
  return text.trim().toWellFormed().replaceAll("\0", "\ufffd");
}

function looseJson(value: unknown): string {
  try {
    return JSON.stringify(value) ?? "[not JSON]";
  } catch {
    return "[not JSON]";
  }
}
