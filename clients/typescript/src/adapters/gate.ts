/** What the adapters share: one agent's tool calls, as handoffs. */

import type { Handrail } from "../client.ts";
import { withComments } from "../comments.ts";
import { contextSize } from "../context.ts";
import { DidNotHappen, messageOf, Refused, warn } from "../errors.ts";
import { stringify } from "../json.ts";
import { fold } from "../names.ts";
import type { Approved, Document, Handoff, WaitOptions } from "../types.ts";
import { type Call, type Conversation, keyOf, numbered, receiving, shortDigest, turnOf } from "./calls.ts";
import { withStandingConstraints } from "./constraints.ts";
import { continuing, leadingTo } from "./conversation.ts";
import { type Form, filledIn, formFor, plainForm } from "./forms.ts";
import { failureIn, noteOn } from "./results.ts";

export interface GateOptions extends Pick<WaitOptions, "timeoutMs" | "onPending"> {
  /** The name of the agent that makes the calls. */
  agent: string;
  /** The tools and agents that wait for Handrail, by name, or `true` for all. The rest are only reported. */
  gate: readonly string[] | true;
  /** Pause the run while people decide, rather than wait in place. */
  pause?: boolean;
  /** How work goes to `agents`. A `delegation`, the default, is closed by a return; a `transfer` gives up the task. */
  kind?: "delegation" | "transfer";
  /** By tool: names the effect, as in `refund:order-123`, so that no later call or run repeats it. */
  operationKeys?: Record<string, (input: any) => string>;
  /** How many characters of the conversation a card shows, or `false` for none. By default, as the client is set. */
  context?: boolean | number;
  threadId?: string;
  /** The end user's message. By default, it is derived from the user's messages so far. */
  turnId?: string;
}

/** What a receiver starts with. `briefing` is empty on a route that is not gated. */
export interface Assignment {
  prompt: string;
  briefing: string;
}

/** What the gate needs from a framework to run one of its tools. */
export interface Runner {
  /** Run the tool on arguments that are already parsed. */
  run(input: unknown): unknown;
  /** Turn approved JSON that differs from the call's input into the tool's input. It throws if that does not fit. */
  fit(approved: unknown): Promise<unknown>;
  /** The tool's `toModelOutput`, which can mark a result as an error. */
  toModelOutput?(result: unknown, input: unknown): unknown;
}

class UnfitEdit extends DidNotHappen {}

export class Gate {
  readonly #handrail: Handrail;
  readonly #options: GateOptions;
  readonly #kind: "delegation" | "transfer";

  constructor(handrail: Handrail, options: GateOptions, names?: string[]) {
    const { gate, operationKeys = {} } = options;
    if (gate !== true && !Array.isArray(gate)) throw new TypeError("`gate` must be a list of names, or true for all.");
    // A misspelt name would leave the real one open.
    const named = [...(gate === true ? [] : gate), ...Object.keys(operationKeys)];
    const unknown = names && named.find((name) => !names.includes(name));
    if (unknown) throw new TypeError(`There is no tool or agent “${unknown}” to gate. There are: ${names.join(", ")}.`);
    const twice = names?.find((name, index) => names.indexOf(name) !== index);
    if (twice) throw new TypeError(`“${twice}” names both a tool and an agent. Rename one.`);
    contextSize(options.context);
    this.#handrail = handrail;
    this.#options = options;
    this.#kind = options.kind ?? "delegation";
  }

  /** The same gate, for the calls of an agent that this one hands work to. */
  as(agent: string): Gate {
    return new Gate(this.#handrail, { ...this.#options, agent });
  }

  get agent(): string {
    return this.#options.agent;
  }

  holds(name: string): boolean {
    return this.#options.gate === true || this.#options.gate.includes(name);
  }

  /** A receiver runs inside its sender's tool call, where a pause would end it. */
  get pauses(): boolean {
    return Boolean(this.#options.pause) && !receiving.getStore();
  }

  async form(to: string): Promise<Form> {
    return this.holds(to) ? formFor(this.#handrail, this.#kind, this.#options.agent, to) : plainForm();
  }

  /** A receiver's prompt is no message from the end user, so it stays in its sender's turn. */
  run(known: Call["run"], messages: readonly unknown[]): Call["run"] {
    const outer = receiving.getStore()?.run;
    return {
      ...known,
      thread_id: this.#options.threadId ?? outer?.thread_id ?? known.thread_id,
      turn_id: this.#options.turnId ?? outer?.turn_id ?? known.turn_id ?? turnOf(messages),
      step: shortDigest([outer?.step, outer?.call_id, known.step]),
    };
  }

  /** A receiver's own turns follow those of its sender. `earlier` has them if the framework started the receiver. */
  conversation(own: Conversation, earlier = receiving.getStore()?.conversation): Conversation {
    // What this agent may not send, its receivers may not send either.
    if (!contextSize(this.#options.context)) return () => [];
    return earlier ? continuing(earlier, own) : own;
  }

  action(call: Call): Document {
    const operation_key = this.holds(call.name) ? this.#options.operationKeys?.[call.name]?.(call.input) : undefined;
    return { ...this.#from(call), kind: "action", tool: call.name, arguments: call.input, operation_key };
  }

  route(call: Call): Document {
    return { ...filledIn(call.input), ...this.#from(call), kind: this.#kind, to: call.name };
  }

  /** Safe to repeat, in any process. `waitedFor` is the id of the handoff that the call paused on, if it did. */
  async submit(call: Call, described: Document, waitedFor?: string): Promise<Handoff> {
    const { signal, conversation } = call;
    const document = numbered(call, described);
    const earlier = waitedFor && (await this.#handrail.getHandoff(waitedFor, { signal }));
    // Saved messages can come back from a browser, so the id in them is not taken on trust.
    if (earlier && isFor(earlier, document)) return earlier;
    const { context } = this.#options;
    const options = { idempotencyKey: keyOf(call, document), signal, context, conversation };
    if (document.kind !== "transfer") return this.#handrail.submit(document, options);
    const whole = await withStandingConstraints(this.#handrail, document, signal);
    return this.#handrail.submit(whole, options).catch((error: unknown) => {
      // The call was sent before, when the task had no constraint to pass on.
      if (!(error instanceof Refused && error.code === "idempotency_key_reused")) throw error;
      return this.#handrail.submit(document, options);
    });
  }

  observe(call: Call, document: Document): void {
    let idempotencyKey: string | undefined;
    try {
      idempotencyKey = keyOf(call, { ...document, observed: true });
    } catch {
      // It is not JSON, which `observe` tells `onError`.
    }
    this.#handrail.observe(document, { idempotencyKey });
  }

  /** Run a gated tool. `note` is what the model must know besides the result, or is empty. */
  async perform(call: Call, sent: Handoff, tool: Runner): Promise<{ result: unknown; note: string }> {
    const action = sent.status === "pending" ? await this.#handrail.waitFor(sent, this.#waiting(call)) : sent;
    let hasRun = false;
    const refuse = (cause: unknown) => {
      const message = `${call.name} did not run: it does not take the arguments as a reviewer edited them.`;
      throw new UnfitEdit(`${message} ${messageOf(cause)}`, { cause });
    };
    const act = async (approved: unknown) => {
      const input = approved === call.input ? approved : await tool.fit(approved).catch(refuse);
      hasRun = true;
      const result = await tool.run(input);
      const failure = await failureIn(result, () => tool.toModelOutput?.(result, input));
      if (failure) throw new Error(failure, { cause: result });
      return result;
    };
    try {
      const result = await this.#handrail.perform(action, act, { ...this.#waiting(call), asked: call.input });
      // A stored result can hold a bigint, which the frameworks cannot send to a model.
      return { result: hasRun ? result : JSON.parse(stringify(result)), note: noteOn(action, hasRun) };
    } catch (error) {
      // Left approved, it would hold its operation key, and every later call would meet the same edit.
      if (error instanceof UnfitEdit) await this.#handrail.withdraw(action, error.message).catch(warn);
      throw error;
    }
  }

  /** Hold the receiver until `sent` is approved, brief it, run it and report back. With no `sent`, only report. */
  async handOver(call: Call, sent: Handoff | null, receive: (given: Assignment) => PromiseLike<string>) {
    if (!sent) this.observe(call, this.route(call));
    const admitted = sent && (await this.admit(call, sent));
    const comments = admitted?.handoff.outcome.comments;
    if (admitted?.answer !== undefined) return withComments(admitted.answer, comments);
    const given = admitted ?? { prompt: inWords(call.input), briefing: "" };
    const conversation = leadingTo(given.prompt, this.agent, call.conversation);
    let answer: string;
    try {
      answer = await receiving.run({ ...call, conversation }, () => receive(given));
    } catch (error) {
      await this.fail(call, admitted?.handoff ?? null, error);
      throw error;
    }
    await this.reportBack(call, admitted?.handoff ?? null, answer);
    return withComments(answer, comments);
  }

  /** `answer` is there if the receiver has done this already, as when a saved run is resumed twice. */
  async admit(call: Call, sent: Handoff): Promise<Assignment & { handoff: Approved; answer?: string }> {
    const { signal } = call;
    const handoff = await this.#handrail.waitFor(sent, this.#waiting(call));
    const prompt = withComments(handoff.outcome.allowed_next_action ?? "", handoff.outcome.comments);
    if (handoff.kind === "delegation") {
      const all = await this.#handrail.listHandoffs({ task: call.task }, { signal });
      const earlier = all.findLast((other) => other.closes === handoff.id && other.status !== "incomplete");
      if (earlier) {
        await this.#handrail.waitFor(earlier, this.#waiting(call));
        return { handoff, prompt, briefing: "", answer: earlier.document.summary ?? "" };
      }
    }
    return { handoff, prompt, briefing: await this.#handrail.briefing(call.task, { agent: call.name, signal }) };
  }

  /** A gated return meets the policy too, and the sender gets the answer only once it is approved. */
  async reportBack(call: Call, delegation: Handoff | null, answer: string): Promise<void> {
    if (this.#kind !== "delegation") return;
    const document = this.#return(call, delegation, answer.trim() ? answer : "It finished without an answer.");
    if (!delegation) return this.observe(call, document);
    await this.#handrail.handOff(document, { ...this.#waiting(call), idempotencyKey: keyOf(call, document) });
  }

  /** Close the delegation, or it would show as open for ever. One that was cancelled can be resumed. */
  async fail(call: Call, delegation: Handoff | null, error: unknown): Promise<void> {
    if (this.#kind !== "delegation" || call.signal?.aborted) return;
    const document = this.#return(call, delegation, `${call.name} failed: ${messageOf(error)}`);
    if (!delegation) return this.observe(call, document);
    // The receiver's own error is the one to pass on.
    await this.#handrail.submit(document, { retryMs: 2000 }).catch(() => undefined);
  }

  #return(call: Call, delegation: Handoff | null, summary: string): Document {
    const route = { from: call.name, to: this.#options.agent, previous: delegation?.id };
    return { ...this.#from(call), ...route, kind: "return", summary };
  }

  #from(call: Call): Document {
    return { task_ref: call.task, from: this.#options.agent, run: call.run };
  }

  #waiting({ signal }: Call): WaitOptions {
    return { signal, timeoutMs: this.#options.timeoutMs, onPending: this.#options.onPending };
  }
}

function isFor({ document: sent, task_ref }: Handoff, document: Document): boolean {
  const same = (one?: string, other?: string) => fold(one ?? "") === fold(other ?? "");
  // An operation key can join a call to an action on another task.
  const belongs = sent.operation_key ? Boolean(document.operation_key) : same(task_ref, document.task_ref);
  return belongs && sent.kind === document.kind && same(sent.tool, document.tool) && same(sent.to, document.to);
}

/** A form that nobody checked, as a prompt. */
function inWords(input: unknown): string {
  const { allowed_next_action: action, ...rest } = filledIn(input);
  const lines = Object.entries(rest).map(([name, value]) => `${name}: ${JSON.stringify(value)}`);
  return [action, lines.join("\n")].filter(Boolean).join("\n\n");
}
