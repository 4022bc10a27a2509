/** Each message can be handed to a model as it is: it says what happened and what to do next. */

import { withComments } from "./comments.ts";
import type { Handoff, LineComment, Pause, Problem, Review } from "./types.ts";

export class HandrailError extends Error {
  override name = "HandrailError";
}

/** The address or the key is missing or malformed. */
export class NotConfigured extends HandrailError {
  override name = "NotConfigured";
}

/** No answer came in the time allowed. A write may or may not have been stored. */
export class Unreachable extends HandrailError {
  override name = "Unreachable";
}

/** The server refused the request. `code` is stable. */
export class Refused extends HandrailError {
  override name = "Refused";
  readonly status: number;
  readonly code: string;
  readonly body: Record<string, unknown>;

  constructor(status: number, body: Record<string, unknown>) {
    super(String(body.detail));
    this.status = status;
    this.code = String(body.code);
    this.body = body;
  }
}

/** A handoff or a review that may not go ahead. */
export class NotApproved extends HandrailError {
  override name = "NotApproved";
  readonly handoff: Handoff | null;
  readonly review: Review | null;
  readonly reason: string;
  /** The reviewer's comments on lines. The message quotes them too. */
  readonly comments: LineComment[];

  constructor(subject: Handoff | Review, state: string, advice: string) {
    const [handoff, review] = "document" in subject ? [subject, subject.review] : [null, subject];
    const { reason: given = "", comments = [] } = (handoff ? handoff.outcome : review?.verdicts.at(-1)) ?? {};
    const reason = handoff?.pause?.message ?? given;
    const sentences = [`This ${subject.kind} ${state}.`, reason && `Reason: “${reason}”`, advice];
    super(withComments(sentences.filter(Boolean).join(" "), comments));
    this.handoff = handoff;
    this.review = review;
    this.reason = reason;
    this.comments = comments;
  }
}

export class Incomplete extends NotApproved {
  override name = "Incomplete";
  readonly problems: Problem[];

  constructor(handoff: Handoff) {
    const list = handoff.problems.map((problem) => `\n- ${problem.message}`).join("");
    super(handoff, "is incomplete", `Put this right, and send it again:${list}`);
    this.problems = handoff.problems;
  }
}

export class Rejected extends NotApproved {
  override name = "Rejected";

  constructor(subject: Handoff | Review) {
    super(subject, "was rejected", "Do not send it again unchanged.");
  }
}

export class Expired extends NotApproved {
  override name = "Expired";

  constructor(subject: Handoff | Review) {
    super(subject, "has expired", "Ask again if it is still needed.");
  }
}

export class Superseded extends NotApproved {
  override name = "Superseded";

  constructor(subject: Handoff) {
    super(subject, "was superseded", "Read the briefing before you go on.");
  }
}

export class Withdrawn extends NotApproved {
  override name = "Withdrawn";

  constructor(subject: Handoff | Review) {
    super(subject, "was withdrawn", "Do not go ahead with it.");
  }
}

/** The wait ran out. It is still in the inbox, and can be waited for again. */
export class StillPending extends NotApproved {
  override name = "StillPending";

  constructor(subject: Handoff | Review, state = "still waits for a person") {
    super(subject, state, `Do not go ahead yet. It is at ${subject.url}`);
  }
}

/** The wait ran out while a person's pause stood. The handoff can be waited for again. */
export class Paused extends StillPending {
  override name = "Paused";
  readonly pause: Pause;

  constructor(handoff: Handoff, pause: Pause) {
    super(handoff, "is paused");
    this.pause = pause;
  }
}

/** Nobody knows whether an action happened. It does not run again unless a person says that it did not. */
export class InDoubt extends HandrailError {
  override name = "InDoubt";
  readonly handoff: Handoff;
  /** The review in which a person is asked, if Handrail could be reached to open it. */
  readonly reviewId: string | null;

  constructor(handoff: Handoff, reviewId: string | null, options?: ErrorOptions) {
    const what = options ? `ended in an error (${messageOf(options.cause)})` : "was started and has no result";
    const advice = "Do not try again: a person will check.";
    super(`${handoff.document.tool} ${what}, so it is in doubt and may have happened. ${advice}`, options);
    this.handoff = handoff;
    this.reviewId = reviewId;
  }
}

/** What is at hand is not what was handed over. */
export class ArtifactMismatch extends HandrailError {
  override name = "ArtifactMismatch";
  readonly mismatches: string[];

  constructor(mismatches: string[]) {
    super(mismatches.join(" "));
    this.mismatches = mismatches;
  }
}

/** Throw this from a guarded function when it surely had no effect. Only that frees another attempt. */
export class DidNotHappen extends Error {
  override name = "DidNotHappen";
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

export function warn(error: unknown): void {
  console.warn(`Handrail: ${messageOf(error)}`);
}
