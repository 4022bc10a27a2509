/** What the client and its calls can be given. */

import type { Connection } from "./transport.ts";
import type { CallOptions, Document, Turn, WaitOptions, WriteOptions } from "./types.ts";

export interface ContextOptions {
  /** How many characters of the conversation to send as `run.context`: 8,000 by default, and none with `false`. */
  context?: boolean | number;
  /** Gives the conversation, in place of the document's `run.context`. If it throws, the request goes without. */
  conversation?: () => readonly Turn<unknown>[];
}

export interface SubmitOptions extends WriteOptions, ContextOptions {}

export interface HandrailOptions extends Connection, Pick<ContextOptions, "context"> {
  /** Hears of an observed handoff, a result or a request's context that was lost. By default, `console.warn`. */
  onError?: (error: unknown) => void;
}

export interface Action<Arguments> extends Document {
  tool: string;
  arguments: Arguments;
}

export interface RunOptions<Arguments> extends SubmitOptions, WaitOptions {
  /** Checks arguments that a reviewer changed, before anything starts. It returns them, or throws. */
  parseEdited?: (edited: unknown) => Arguments | Promise<Arguments>;
}

export interface GuardOptions<Arguments, Rest extends unknown[] = any[]> extends Omit<
  RunOptions<Arguments>,
  "idempotencyKey" | "conversation"
> {
  task_ref?: string;
  from?: string;
  /** Names the effect, as in `refund:order-123`, so that it happens once across calls, runs and restarts. */
  operation_key?: (args: Arguments) => string;
  /** The line that a reviewer reads first. */
  summary?: (args: Arguments) => string;
  /** Gives the conversation that led to a call, for `run.context`. It gets all of the call's arguments. */
  conversation?: (args: Arguments, ...rest: Rest) => readonly Turn<unknown>[];
}

export interface AskOptions extends WriteOptions, WaitOptions {
  /** With false, the review is returned while it is still open. */
  wait?: boolean;
}

export interface BriefingOptions extends CallOptions {
  /** Whose allowed action to show. */
  agent?: string;
  maxChars?: number;
}

export interface MemorySearch {
  namespace?: string;
  key?: string;
  author?: string;
  q?: string;
  since?: string;
  until?: string;
  history?: boolean;
}
