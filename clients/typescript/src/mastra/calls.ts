/** Where a Mastra call belongs: its task, thread, turn and step. */

import type { RequestContext } from "@mastra/core/request-context";
import type { Tool, ToolExecutionContext } from "@mastra/core/tools";

import { type Call, type Conversation, Recent, shortDigest } from "../adapters/calls.ts";
import { turnsIn } from "../adapters/conversation.ts";
import type { Gate, GateOptions } from "../adapters/gate.ts";
import { messagesOfRuns, turnsInStored } from "./conversation.ts";

export type AnyTool = Tool<any, any, any, any, any, any, any>;
export type Context = ToolExecutionContext<any, any, any>;

export interface Options extends GateOptions {
  /** By default, the task of the agent that handed this one its work, or else the memory thread's id. */
  task?: string | ((context: { requestContext?: RequestContext; threadId?: string }) => string);
}

interface Place {
  toolCallId: string;
  messages: readonly unknown[];
  turns: Conversation;
  step: string;
  reply: string;
  threadId?: string;
  runId?: string;
  traceId?: string;
  requestContext?: RequestContext;
  signal?: AbortSignal;
}

/** The key under which a receiver's request context holds its sender's task and run. */
export const SENDER = "handrail.sender";

// A request context is saved with its run, so the sender's conversation is kept beside it rather than in it.
const conversations = new WeakMap<object, Conversation>();

/** Tell a receiver that Mastra itself runs what came before it. */
export function passOn(requestContext: RequestContext, conversation: Conversation): void {
  conversations.set(senderIn(requestContext)!, conversation);
}

function senderIn(requestContext?: RequestContext) {
  return requestContext?.get(SENDER) as Pick<Call, "task" | "run"> | undefined;
}

export function taskOf({ task }: Options, { requestContext, threadId }: Pick<Place, "requestContext" | "threadId">) {
  const named = typeof task === "function" ? task({ requestContext, threadId }) : task;
  return named ?? senderIn(requestContext)?.task ?? threadId;
}

export function callAt(place: Place, name: string, input: unknown, gate: Gate, options: Options): Call {
  const [sender, task] = [senderIn(place.requestContext), taskOf(options, place)];
  if (!task) throw new TypeError("Name the `task` that this run belongs to, or give the run a memory thread.");
  const known = {
    framework: "mastra",
    id: place.runId,
    call_id: place.toolCallId,
    step: shortDigest([place.runId, place.step]),
    trace_id: place.traceId,
    thread_id: sender?.run.thread_id ?? place.threadId,
    turn_id: sender?.run.turn_id,
  };
  const reply = `${place.runId} ${place.reply}`;
  const conversation = gate.conversation(place.turns, sender && conversations.get(sender));
  return { task, name, input, run: gate.run(known, place.messages), reply, conversation, signal: place.signal };
}

/** The id of the handoff on which this call was suspended, if it is being resumed. */
export function waitedFor(context: Context): string | undefined {
  return (context.agent?.suspendPayload as { handoff?: string } | undefined)?.handoff;
}

/**
 * An agent's tool calls, from when its run starts or resumes. In its messages, Mastra merges calls that have the
 * same id, so the uses of each id are counted here.
 */
export class ToolCalls {
  readonly #gate: Gate;
  readonly #options: Options;
  readonly #runs = new Recent<{ resumedAt?: string; uses: Map<string, number> }>();

  constructor(gate: Gate, options: Options) {
    this.#gate = gate;
    this.#options = options;
  }

  add(name: string, input: unknown, context: Context): Call {
    const { agent, requestContext, abortSignal: signal, runId = "" } = context as Context & { runId?: string };
    if (!agent) throw new TypeError(`“${name}” can only be called by an agent. Elsewhere, use \`handrail.guard\`.`);
    const resumedAt = waitedFor(context);
    // Counting afresh from the resumed call gives the same steps each time that a snapshot is resumed.
    if (resumedAt || !this.#runs.has(runId)) this.#runs.set(runId, { resumedAt, uses: new Map() });
    const run = this.#runs.get(runId)!;
    run.uses.set(agent.toolCallId, (run.uses.get(agent.toolCallId) ?? 0) + 1);

    const stored = agent.getMessages?.();
    if (stored && runId) messagesOfRuns.set(runId, new WeakRef(stored));
    const answered = (stored ?? [])
      .flatMap(({ content }) => content.parts)
      .filter((part) => part.type === "tool-invocation" && !part.toolInvocation.state.endsWith("call")).length;
    const span = context.tracingContext?.currentSpan;
    const place = {
      ...agent,
      messages: stored ?? agent.messages,
      turns: () => (stored ? turnsInStored(stored, this.#gate.agent) : turnsIn(agent.messages, this.#gate.agent)),
      step: `${run.resumedAt} ${answered} ${run.uses.get(agent.toolCallId)}`,
      reply: String(answered),
      traceId: span?.isValid ? span.traceId : undefined,
    };
    return callAt({ ...place, runId, requestContext, signal }, name, input, this.#gate, this.#options);
  }
}
