/** Waiting for people, for as long as it takes and through any outage. */

import { Expired, Incomplete, NotApproved, Paused, Rejected, StillPending, Superseded, Withdrawn } from "./errors.ts";
import { type Transport, sleep } from "./transport.ts";
import type { Approved, Handoff, Review, WaitOptions } from "./types.ts";

// Under the idle limit of common proxies.
const POLL_SECONDS = 25;

/** Ask at `path` until what is there no longer waits. `known` is its state a moment ago. */
export async function settled<Subject extends Handoff | Review>(
  transport: Transport,
  path: string,
  known: Subject,
  options: WaitOptions,
): Promise<Subject> {
  const deadline = Date.now() + (options.timeoutMs ?? Infinity);
  if (waits(known)) options.onPending?.(known);
  while (waits(known)) {
    const asked = Date.now();
    const left = deadline - asked;
    if (left <= 0) throw stillWaiting(known);
    const wait = Math.min(POLL_SECONDS, left / 1000).toFixed(3);
    const query = { wait, through_pause: "document" in known ? "true" : undefined };
    known = (await transport.request<Subject>("GET", path, { query, signal: options.signal, retryMs: left })).body;
    // A server that is stopping answers at once.
    if (waits(known)) await sleep(Math.min(asked + 250, deadline) - Date.now(), options.signal);
  }
  return known;
}

/** Whether it waits for a verdict, or for a pause to be lifted. */
export function waits(subject: Handoff | Review): boolean {
  return "document" in subject ? subject.status === "pending" || Boolean(subject.pause) : subject.state === "open";
}

function stillWaiting(subject: Handoff | Review): StillPending {
  return "document" in subject && subject.pause ? new Paused(subject, subject.pause) : new StillPending(subject);
}

export function approved(handoff: Handoff): Approved {
  if (handoff.pause) throw stillWaiting(handoff);
  if (handoff.status === "approved") return handoff as Approved;
  if (handoff.status === "recorded") throw new NotApproved(handoff, "was only recorded", "It permits nothing.");
  const errors = {
    pending: StillPending,
    incomplete: Incomplete,
    rejected: Rejected,
    expired: Expired,
    superseded: Superseded,
    withdrawn: Withdrawn,
  };
  throw new errors[handoff.status](handoff);
}

export function answered(review: Review): Review {
  if (review.state !== "settled") {
    throw new { open: StillPending, expired: Expired, withdrawn: Withdrawn }[review.state](review);
  }
  if (review.verdict === "reject") throw new Rejected(review);
  return review;
}
