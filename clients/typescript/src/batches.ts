import { createHash } from "node:crypto";

import { Incomplete, Refused, Unreachable } from "./errors.ts";
import { type Transport, sleep, withJitter } from "./transport.ts";
import type { Handoff, WriteOptions } from "./types.ts";

/** How one item of a batch ended. It permits nothing until its handoff's `status` is `approved`. */
export interface BatchResult {
  /** The HTTP status that the item would have got alone. */
  status: number;
  /** Null if nothing was recorded, or if the error is `Unreachable` and so nobody knows. */
  handoff: Handoff | null;
  /** What `submit` would have thrown. */
  error: Incomplete | Refused | Unreachable | null;
}

/** An item as the server sends it. */
type SentItem = { ok: boolean; status: number; handoff: Handoff | null; retry_after?: number } & Record<string, unknown>;

/** Send the items, and send those that are over the rate limit again, for up to `retryMs`. */
export async function sendBatch(transport: Transport, items: unknown[], options: WriteOptions): Promise<BatchResult[]> {
  const deadline = Date.now() + (options.retryMs ?? transport.retryMs);
  const results: BatchResult[] = [];
  let { idempotencyKey } = options;
  let unsent = items.map((_, at) => at);
  for (;;) {
    const body = { items: unsent.map((at) => items[at]) };
    const request = { signal: options.signal, idempotencyKey, retryMs: deadline - Date.now(), body };
    let sent: SentItem[];
    try {
      sent = (await transport.request<{ items: SentItem[] }>("POST", "/handoffs/batch", request)).body.items;
    } catch (error) {
      if (!results.length || !(error instanceof Refused || error instanceof Unreachable)) throw error;
      // Throwing would hide the results of the items that have been recorded.
      for (const at of unsent) results[at] = { status: error instanceof Refused ? error.status : 503, handoff: null, error };
      return results;
    }
    unsent.forEach((at, n) => (results[at] = resultOf(sent[n]!)));
    unsent = unsent.filter((at) => results[at]!.status === 429);
    // A repeated answer names no time, because the wait that the first one asked for may be over.
    const asked = Math.max(0, ...sent.map((item) => (item.retry_after ?? 0) * 1000));
    const left = deadline - Date.now();
    if (!unsent.length || left <= asked) return results;
    await sleep(Math.min(withJitter(asked), left), options.signal);
    // The old key would only repeat the refusals. The next follows from it, so a repeated call repeats each step.
    idempotencyKey &&= createHash("sha256").update(`retry ${idempotencyKey}`).digest("hex");
  }
}

function resultOf(item: SentItem): BatchResult {
  const { ok, status, handoff } = item;
  if (ok) return { status, handoff, error: null };
  return { status, handoff, error: handoff ? new Incomplete(handoff) : new Refused(status, item) };
}
