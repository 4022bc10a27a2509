/** Reports that go out in the background, in order, and never hold up or fail an agent. */

import { withoutContext } from "./context.ts";
import { messageOf } from "./errors.ts";
import { parse, stringify } from "./json.ts";
import type { Transport } from "./transport.ts";
import type { Document } from "./types.ts";

const RETRY_MS = 5000;
const MOST_WAITING = 1000;

export class Reports {
  readonly #transport: Transport;
  readonly #onError: (error: unknown) => void;
  #last: Promise<unknown> = Promise.resolve();
  #waiting = 0;

  constructor(transport: Transport, onError: (error: unknown) => void) {
    this.#transport = transport;
    this.#onError = onError;
  }

  add(document: Document, idempotencyKey?: string): void {
    const lost = (cause: unknown) =>
      this.#onError(new Error(`An observed ${document.kind ?? "transfer"} was lost. ${messageOf(cause)}`, { cause }));
    if (this.#waiting >= MOST_WAITING) return lost(`${MOST_WAITING} reports are waiting already.`);
    let body: unknown;
    try {
      // As it is now: the agent goes on, and may change it.
      body = parse(stringify({ occurred_at: new Date().toISOString(), ...withoutContext(document), observed: true }));
    } catch (error) {
      return lost(error);
    }
    const deadline = Date.now() + RETRY_MS;
    const send = async () => {
      const request = { body, idempotencyKey, retryMs: deadline - Date.now() };
      await this.#transport.request("POST", "/handoffs", request);
    };
    this.#waiting++;
    this.#last = this.#last
      .then(send)
      .catch(lost)
      .finally(() => this.#waiting--);
  }

  async flush(): Promise<void> {
    while (this.#waiting) await this.#last;
  }
}
