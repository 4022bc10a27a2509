import { Incomplete, Refused } from "./errors.ts";
import type { Handoff } from "./types.ts";

/** How one item of a batch ended. It permits nothing until its handoff's `status` is `approved`. */
export interface BatchResult {
  /** The HTTP status that the item would have got alone. */
  status: number;
  /** Null if nothing was recorded. */
  handoff: Handoff | null;
  /** What `submit` would have thrown. */
  error: Incomplete | Refused | null;
}

/** An item as the server sends it. */
export type SentItem = { ok: boolean; status: number; handoff: Handoff | null } & Record<string, unknown>;

export function resultOf(item: SentItem): BatchResult {
  const { ok, status, handoff } = item;
  if (ok) return { status, handoff, error: null };
  return { status, handoff, error: handoff ? new Incomplete(handoff) : new Refused(status, item) };
}
