/** What is sent and answered. The names are those of the REST API. */

export type Kind = "transfer" | "delegation" | "return" | "action" | "note";
export type Status =
  "incomplete" | "pending" | "approved" | "rejected" | "expired" | "superseded" | "withdrawn" | "recorded";
export type Access = "ok" | "denied" | "missing" | "unchecked";
export type Source = string | { ref: string; version?: string; proves?: string; access?: Access };

export interface Artifact {
  path: string;
  type?: string;
  summary?: string;
  sha256?: string;
  content?: string;
  url?: string;
  /** The `ref` of an uploaded file. */
  file?: string;
}

export interface Check {
  claim: string;
  result: "passed" | "failed" | "not_performed";
  detail?: string;
  source?: string;
  version?: string;
  checked_at?: string;
}

/** One message or tool result. If `text` is given as another value, the client sends it as JSON. */
export interface Turn<Text = string> {
  /** `user` is the end user, `assistant` an agent and `tool` a tool's result. */
  role: "user" | "assistant" | "tool" | (string & {});
  /** The agent's or the tool's. */
  name?: string;
  text: Text;
}

export interface Run {
  id?: string;
  framework?: string;
  thread_id?: string;
  turn_id?: string;
  trace_id?: string;
  call_id?: string;
  /** Tells apart the replies in one turn, for providers that use a call id more than once. */
  step?: string;
  /** How many constraints, at the end of the list, an adapter copied from the task. */
  constraints_passed_on?: number;
  url?: string;
  /** The conversation before the request, oldest first, for the card. The client sends its latest turns. */
  context?: Turn[];
  /** In an answer, this holds `call_id`, `step` and any other key that is not the server's own. */
  fields?: Record<string, unknown>;
}

/** A handoff document. Any other key, such as a contract's own field, is kept under `fields`. */
export interface Document {
  kind?: Kind;
  task_ref?: string;
  from?: string;
  to?: string;
  goal?: string;
  reason?: string;
  summary?: string;
  phase?: string;
  allowed_next_action?: string;
  acceptance?: string[];
  return_when?: string;
  tool?: string;
  arguments?: unknown;
  operation_key?: string;
  constraints?: string[];
  decisions?: string[];
  completed?: string[];
  attempted?: string[];
  planned?: string[];
  awaiting_approval?: string[];
  checks?: Check[];
  open_questions?: (string | { question: string; resolver?: string })[];
  sources?: Source[];
  artifacts?: (string | Artifact)[];
  observations?: (string | { finding: string; confidence?: number })[];
  quality?: Record<string, number>;
  state?: Record<string, unknown>;
  fields?: Record<string, unknown>;
  checksum?: string;
  previous?: string;
  run?: Run;
  observed?: boolean;
  occurred_at?: string;
  [field: string]: unknown;
}

export interface Actor {
  type: string;
  name: string;
}

export interface Problem {
  code: string;
  field: string;
  message: string;
}

/** A reviewer's comment on one line of an artifact. */
export interface LineComment {
  /** The artifact's `path`. */
  artifact: string;
  /** A line of the artifact's `content`, counted from 1. */
  line: number;
  text: string;
  /** The line itself. */
  quote: string;
  by: string;
  /** For a line of a unified diff: its place in the new file, or in the old one if it was removed. */
  file?: string;
  file_line?: number;
}

export interface Outcome {
  by: "people" | "policy" | "system";
  actor: Actor;
  reason: string;
  edited: boolean;
  allowed_next_action: string | null;
  arguments: unknown;
  /** Left out if there are none. */
  comments?: LineComment[];
  /** The standing approval through which `actor` approved it without seeing it. */
  standing?: StandingApproval;
  /** The totals for which the policy denied it. */
  totals?: Total[];
}

export interface StandingApproval {
  id: string;
  /** Such as `S-3`. */
  ref: string;
}

/** A sum or, with no `of`, a count that a policy rule tests, as it was when the request was judged. */
export interface Total {
  rule: number;
  of: string | null;
  per: string[];
  /** In seconds. */
  within: number;
  over?: number;
  under?: number;
  at_least?: number;
  at_most?: number;
  sum: number;
  /** The most that it could be, with the parts that are in doubt. It is null if one of those cannot be read. */
  most: number | null;
  requests: number;
  /** The latest of those requests, and this one. */
  parts: { handoff: string; url: string; task_ref: string; status: Status; amount: unknown }[];
}

export interface Handoff {
  id: string;
  url: string;
  task_ref: string;
  kind: Kind;
  from: string;
  to: string | null;
  status: Status;
  observed: boolean;
  /** It came from a trace in which no span named the receiver, so Handrail took the next agent to run. */
  inferred?: boolean;
  /** Its content was erased or pruned, so its text is gone. */
  erased: boolean;
  document: Document & { artifacts?: Artifact[] };
  /** The sections of a Markdown note that were not read into a field. */
  kept_as_text?: string[];
  problems: Problem[];
  /** A `warning` means that a person should look. `info` needs nobody's attention. */
  flags: { code: string; level: "warning" | "info"; message: string }[];
  checksum: "matches" | "wrong" | "not_checked" | null;
  review: Review | null;
  held_by: string | null;
  /** The pause that keeps it from being approved or started. */
  pause?: Pause | null;
  superseded_by: string | null;
  closes: string | null;
  operation: { state: string; attempt: number; result: unknown } | null;
  outcome: Outcome | null;
  created_at: string;
}

/** A request that a person objected to, and the rule of a draft policy that would allow it. */
export interface Objection {
  handoff: string;
  task_ref: string;
  title: string;
  objection: "rejected" | "edited" | "revoked" | "sent back" | "marked wrong";
  reason: string;
  by: { name: string };
  at: string;
  rule: number | null;
  why: string;
}

/** A person has stopped what matches `agent`, `tool` and `task`, or with none of them the whole project. */
export interface Pause {
  id: string;
  url: string;
  agent: string | null;
  tool: string | null;
  task: string | null;
  reason: string;
  /** Who paused what, and why. */
  message: string;
  actor: Actor;
  created_at: string;
}

export interface Approved extends Handoff {
  status: "approved";
  outcome: Outcome;
}

export interface Review {
  id: string;
  url: string;
  kind: "handoff" | "proposal" | "signoff" | "question" | "loop" | "operation";
  state: "open" | "settled" | "expired" | "withdrawn";
  title: string;
  task_ref: string | null;
  needs: number;
  verdict: string | null;
  answer: string | null;
  /** The standing approval that came with its approval. */
  standing?: StandingApproval | null;
  totals?: Total[];
  verdicts: {
    verdict: string;
    by: Actor;
    at: string;
    reason: string;
    counts: boolean;
    option?: string;
    comments?: LineComment[];
  }[];
}

export interface Task {
  ref: string;
  url: string;
  goal: string;
  plan: string[];
  acceptance: string[];
  owner: string | null;
  state: "open" | "done" | "closed";
  phase: string | null;
  constraints: { id: number; text: string }[];
  /** When an admin erased its content. It then takes no more work. */
  erased_at: string | null;
  /** When its earlier content was last pruned. It still takes new work. */
  pruned_at: string | null;
  /** Set while an admin keeps it from being pruned or erased. */
  hold: { by: string; at: string; reason: string } | null;
}

export interface Decision {
  ref: string;
  url: string;
  text: string;
  status: "proposed" | "approved" | "rejected" | "superseded" | "withdrawn";
  task_ref: string | null;
  rule: boolean;
  options: string[];
  option: string | null;
  reason: string;
  review: Review;
}

export interface Proposal {
  task_ref?: string;
  rule?: boolean;
  options?: string[];
  resolver?: string;
  replaces?: string;
}

export interface Reading {
  agent?: string;
  goal?: string;
  constraint?: string;
  first_action?: string;
  sources?: Source[];
  answers?: Record<string, string>;
}

export interface Readback {
  handoff: string;
  agent: string;
  matches: boolean;
  results: Record<string, unknown>[];
  review: string | null;
}

export interface Memory<Value = unknown> {
  namespace: string;
  key: string;
  version: number;
  value: Value;
  author: string;
  at: string;
}

export interface Contract {
  name: string;
  version: number;
  contract: { applies_to?: { kind?: Kind; from?: string[]; to?: string[] } };
}

export interface CallOptions {
  signal?: AbortSignal;
  /** How long to keep trying while Handrail cannot be reached. */
  retryMs?: number;
}

export interface WriteOptions extends CallOptions {
  /** Give one that outlives this process, and a restarted program repeats nothing. */
  idempotencyKey?: string;
}

export interface WaitOptions extends CallOptions {
  /** Throw `StillPending` after this long. By default, there is no limit. */
  timeoutMs?: number;
  /** Called once if people have to be waited for. */
  onPending?: (waiting: { id: string; url: string }) => void;
}
