/** Start an approved action, do it and report the result: at most once, whatever is lost on the way. */

import { DidNotHappen, InDoubt, Refused, Unreachable, messageOf } from "./errors.ts";
import { parse, stringify } from "./json.ts";
import { type Transport, path } from "./transport.ts";
import type { CallOptions, Handoff } from "./types.ts";
import { approved } from "./waiting.ts";

interface Grant {
  granted: boolean;
  attempt: number;
  result: unknown;
}

export class Operations {
  readonly #transport: Transport;
  readonly #onError: (error: unknown) => void;
  readonly #running = new Map<string, Promise<unknown>>();

  constructor(transport: Transport, onError: (error: unknown) => void) {
    this.#transport = transport;
    this.#onError = onError;
  }

  /** Calls for one action take turns, so that the second gets the result rather than raising a doubt. */
  async run<Result>(action: Handoff, act: () => Result, options: CallOptions): Promise<Awaited<Result>> {
    const perform = () => this.#perform(action, act, options);
    const mine = (this.#running.get(action.id) ?? Promise.resolve()).then(perform, perform);
    this.#running.set(action.id, mine);
    try {
      return (await mine) as Awaited<Result>;
    } finally {
      if (this.#running.get(action.id) === mine) this.#running.delete(action.id);
    }
  }

  async #perform(action: Handoff, act: () => unknown, options: CallOptions): Promise<unknown> {
    const { signal, retryMs } = options;
    signal?.throwIfAborted();
    const key = crypto.randomUUID();
    let grant: Grant;
    try {
      grant = await this.#start(action, key, retryMs);
    } catch (error) {
      if (!(error instanceof Refused)) throw error;
      if (error.code === "in_doubt") throw new InDoubt(action, error.body.review as string | null);
      // A grant whose reply was lost has since been written off.
      if (error.code === "key_used") return this.#perform(action, act, options);
      if (error.code === "not_approved") {
        const now = await this.#transport.request<Handoff>("GET", path`/handoffs/${action.id}`, options);
        const status = (error.body.handoff_status as Handoff["status"]) ?? now.body.status;
        approved({ ...now.body, status, pause: null });
      }
      throw error;
    }
    if (!grant.granted) return grant.result;
    if (signal?.aborted) {
      await this.#report(action, grant, "failed", { error: "It was cancelled before it began." });
      throw signal.reason;
    }

    let result: unknown;
    try {
      result = await act();
    } catch (cause) {
      if (!(cause instanceof DidNotHappen)) throw new InDoubt(action, await this.#raiseDoubt(action, key), { cause });
      await this.#report(action, grant, "failed", { error: cause.message });
      throw cause;
    }
    await this.#report(action, grant, "succeeded", result);
    return result;
  }

  /** It takes no signal: hanging up on a grant would leave in doubt what never began. */
  async #start(action: Handoff, idempotencyKey: string, retryMs?: number): Promise<Grant> {
    const request = { body: { arguments: action.outcome?.arguments }, idempotencyKey, retryMs };
    return (await this.#transport.request<Grant>("POST", path`/handoffs/${action.id}/start`, request)).body;
  }

  /** Starting again asks a person now, not in ten minutes. A key that has been granted is never granted again. */
  async #raiseDoubt(action: Handoff, usedKey: string): Promise<string | null> {
    const refusal: unknown = await this.#start(action, usedKey, 2000).catch((error: unknown) => error);
    return refusal instanceof Refused && refusal.code === "in_doubt" ? (refusal.body.review as string | null) : null;
  }

  /** It never throws: what has happened must not look like a failure because its report was lost. */
  async #report(action: Handoff, { attempt }: Grant, outcome: string, result: unknown): Promise<void> {
    const send = (result: unknown) =>
      this.#transport.request("POST", path`/handoffs/${action.id}/result`, { body: { attempt, outcome, result } });
    try {
      await send(result).catch((error: unknown) => {
        if (error instanceof Unreachable) throw error;
        return send({ not_stored: messageOf(error) });
      });
    } catch (cause) {
      const message = `${action.document.tool} ${outcome}, but that could not be reported, so a person will be asked.`;
      this.#onError(new Error(`${message} ${messageOf(cause)}`, { cause }));
    }
  }
}

/** A copy, so that a function that changes its arguments cannot change what is sent as approved. */
export function approvedArguments(action: Handoff): unknown {
  return parse(stringify(action.outcome?.arguments));
}
