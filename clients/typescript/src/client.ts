import { type BatchResult, sendBatch } from "./batches.ts";
import { contextSize, withContext } from "./context.ts";
import { InDoubt, Incomplete, Refused, Unreachable, warn } from "./errors.ts";
import * as files from "./files.ts";
import { canonical } from "./json.ts";
import { Reports } from "./observing.ts";
import { Doubts } from "./doubts.ts";
import { Operations, approvedArguments } from "./operations.ts";
import type {
  Action,
  AskOptions,
  BriefingOptions,
  ContextOptions,
  GuardOptions,
  HandrailOptions,
  MemorySearch,
  RunOptions,
  SubmitOptions,
} from "./options.ts";
import { type Request, Transport, path } from "./transport.ts";
import type * as api from "./types.ts";
import type { CallOptions, WaitOptions, WriteOptions } from "./types.ts";
import { answered, approved, settled } from "./waiting.ts";

export class Handrail {
  readonly #transport: Transport;
  readonly #operations: Operations;
  readonly #reports: Reports;
  readonly #doubts = new Doubts();
  readonly #withContext: (document: api.Document, options?: ContextOptions) => api.Document;

  constructor({ onError = warn, context, ...rest }: HandrailOptions = {}) {
    contextSize(context);
    const tell = (error: unknown) => {
      try {
        onError(error);
      } catch (failure) {
        console.warn("Handrail: `onError` failed.", failure);
      }
    };
    this.#transport = new Transport(rest);
    this.#operations = new Operations(this.#transport, tell);
    this.#reports = new Reports(this.#transport, tell);
    this.#withContext = (document, options) =>
      withContext(document, { ...options, context: options?.context ?? context }, tell);
  }

  /** Send a handoff and wait until it is approved. Go on from its `outcome`, which holds any edit. */
  async handOff(document: api.Document, options: SubmitOptions & WaitOptions = {}): Promise<api.Approved> {
    return approved(await this.#settled(await this.submit(document, options), options));
  }

  /** Send a handoff without waiting. It permits nothing until its `status` is `approved`. */
  async submit(document: api.Document, options: SubmitOptions = {}): Promise<api.Handoff> {
    const earlier = await this.#inDoubt(document, options);
    return earlier ?? this.#submit({ ...options, body: this.#withContext(document, options) });
  }

  /** Send up to 100 handoffs without waiting. An item that is incomplete or refused has its `error`, and throws nothing. */
  async submitBatch(documents: readonly api.Document[], options: SubmitOptions = {}): Promise<BatchResult[]> {
    const doubted = await Promise.all(documents.map((document) => this.#inDoubt(document, options)));
    const items = documents.filter((_, at) => !doubted[at]).map((document) => this.#withContext(document, options));
    const results = await sendBatch(this.#transport, items, options);
    return doubted.map((handoff) => (handoff ? { status: 200, handoff, error: null } : results.shift()!));
  }

  /** Wait until a handoff is approved and not paused, in this process or in another. */
  async waitFor(handoff: api.Handoff | string, options: WaitOptions = {}): Promise<api.Approved> {
    // An approval can have been revoked since it was read.
    const isStale = typeof handoff === "string" || handoff.status !== "pending";
    return approved(await this.#settled(isStale ? await this.getHandoff(idOf(handoff), options) : handoff, options));
  }

  async getHandoff(id: string, options: CallOptions = {}): Promise<api.Handoff> {
    return this.#call("GET", path`/handoffs/${id}`, options);
  }

  listHandoffs(query: { task?: string; status?: api.Status } = {}, options: CallOptions = {}): Promise<api.Handoff[]> {
    return this.#list("/handoffs", { ...options, query });
  }

  /** The pauses that stand in the project. */
  async listPauses(options: CallOptions = {}): Promise<api.Pause[]> {
    return (await this.#call<{ items: api.Pause[] }>("GET", "/pauses", options)).items;
  }

  /** The requests that people objected to and that this policy, in YAML or JSON, would allow. Nothing is saved. */
  async wronglyAllowed(policy: string, options: CallOptions & { since?: Date } = {}): Promise<api.Objection[]> {
    const file = new Blob([policy], { type: "application/yaml" });
    const request = { ...options, file, query: { since: options.since?.toISOString() } };
    return (await this.#call<{ items: api.Objection[] }>("POST", "/policy/test", request)).items;
  }

  /** What would make a document incomplete. Nothing is stored. */
  async check(document: api.Document, options: CallOptions = {}): Promise<api.Problem[]> {
    const request = { ...options, body: this.#withContext(document) };
    return (await this.#call<{ problems: api.Problem[] }>("POST", "/handoffs/check", request)).problems;
  }

  async withdraw(handoff: api.Handoff | string, reason = "", options: WriteOptions = {}): Promise<api.Handoff> {
    return this.#call("POST", path`/handoffs/${idOf(handoff)}/withdraw`, { ...options, body: { reason } });
  }

  /** Upload bytes, or the file at a path, of up to 10 MB. It is deleted after a day unless a handoff names it. */
  upload(source: files.FileSource, options: files.UploadOptions = {}): Promise<files.UploadedFile> {
    return files.upload(this.#transport, source, options);
  }

  /** Upload a file, and return an item for `artifacts` that names it. */
  attach(source: files.FileSource, options: files.AttachOptions = {}): Promise<api.Artifact> {
    return files.attach(this.#transport, source, options);
  }

  /** The bytes of an artifact, an upload or a ref. It throws `ArtifactMismatch` if their checksum is wrong. */
  download(file: api.Artifact | files.UploadedFile | string, options: CallOptions = {}): Promise<Uint8Array> {
    return files.download(this.#transport, file, options);
  }

  /** Report a handoff after the fact, in the background. It never throws. */
  observe(document: api.Document, options: { idempotencyKey?: string } = {}): void {
    this.#reports.add(document, options.idempotencyKey);
  }

  /** Resolves once every observed handoff is sent or given up. */
  flush(): Promise<void> {
    return this.#reports.flush();
  }

  /** Save where we left off: Markdown, or a document. */
  note(
    task: string,
    note: string | api.Document,
    options: WriteOptions & { from?: string } = {},
  ): Promise<api.Handoff> {
    const query = { kind: "note", task_ref: task, from: options.from };
    const content = typeof note === "string" ? { markdown: note } : { body: this.#withContext(note) };
    return this.#submit({ ...options, query, ...content });
  }

  /** What to read first, as Markdown: a task's briefing or, with no task, the project's. */
  briefing(task?: string, options: BriefingOptions = {}): Promise<string> {
    return this.#briefing("markdown", task, options);
  }

  briefingData(task?: string, options: BriefingOptions = {}): Promise<Record<string, unknown>> {
    return this.#briefing("json", task, options);
  }

  async readback(
    handoff: api.Handoff | string,
    reading: api.Reading,
    options: WriteOptions = {},
  ): Promise<api.Readback> {
    return this.#call("POST", path`/handoffs/${idOf(handoff)}/readback`, { ...options, body: reading });
  }

  /** It stays a proposal until an approver decides: wait on its `review`. */
  propose(text: string, proposal: api.Proposal = {}, options: WriteOptions = {}): Promise<api.Decision> {
    return this.#call("POST", "/decisions", { ...options, body: { ...proposal, text } });
  }

  async getDecision(ref: string, options: CallOptions = {}): Promise<api.Decision> {
    return this.#call("GET", path`/decisions/${ref}`, options);
  }

  /** Ask a person about a task that exists, and wait. The review has the `answer`. */
  async ask(
    task: string,
    question: string,
    { options, agent, ...rest }: AskOptions & { options?: string[]; agent?: string } = {},
  ): Promise<api.Review> {
    return this.#turnToPeople(path`/tasks/${task}/questions`, { question, options, agent }, rest);
  }

  /** Ask for the sign-off of a phase, by default the current one, and wait until it is given. */
  async requestSignoff(
    task: string,
    { phase, summary, ...rest }: AskOptions & { phase?: string; summary?: string } = {},
  ): Promise<api.Review> {
    return this.#turnToPeople(path`/tasks/${task}/signoffs`, { phase, summary }, rest);
  }

  async getReview(id: string, options: CallOptions = {}): Promise<api.Review> {
    return this.#call("GET", path`/reviews/${id}`, options);
  }

  /** Wait until people have settled a review. It throws if they rejected it. */
  async waitForReview(review: api.Review | string, options: WaitOptions = {}): Promise<api.Review> {
    const known = typeof review === "string" ? await this.getReview(review, options) : review;
    return answered(await settled(this.#transport, path`/reviews/${known.id}`, known, options));
  }

  /** Create a task, or fill in what it lacks. */
  openTask(
    task: { ref?: string; goal?: string; plan?: string[]; acceptance?: string[]; owner?: string },
    options: WriteOptions = {},
  ): Promise<api.Task> {
    return this.#call("POST", "/tasks", { ...options, body: task });
  }

  async getTask(task: string, options: CallOptions = {}): Promise<api.Task> {
    return this.#call("GET", path`/tasks/${task}`, options);
  }

  /** Mark a task as done. Observed handoffs are sent first, since the task may not exist until they arrive. */
  async finish(task: string, summary = "", options: WriteOptions = {}): Promise<api.Task> {
    await this.flush();
    return this.#call("POST", path`/tasks/${task}/finish`, { ...options, body: { summary } });
  }

  async remember<Value>(
    namespace: string,
    key: string,
    value: Value,
    { expectedVersion, agent, ...rest }: WriteOptions & { expectedVersion?: number; agent?: string } = {},
  ): Promise<api.Memory<Value>> {
    const body = { value: value ?? null, expected_version: expectedVersion, agent };
    return this.#call("PUT", memoryPath(namespace, key), { ...rest, body });
  }

  /** Undefined if there is no such key. */
  async recall<Value = unknown>(
    namespace: string,
    key: string,
    { version, ...rest }: CallOptions & { version?: number } = {},
  ): Promise<api.Memory<Value> | undefined> {
    try {
      return await this.#call("GET", memoryPath(namespace, key), { ...rest, query: { version } });
    } catch (error) {
      if (error instanceof Refused && error.code === "not_found") return undefined;
      throw error;
    }
  }

  /** Deletes a value with its history, for good. Gives the number of versions deleted, which is 0 for an unknown key. */
  async deleteMemory(namespace: string, key: string, options: WriteOptions = {}): Promise<number> {
    try {
      const deleted: { versions: number } = await this.#call("DELETE", memoryPath(namespace, key), options);
      return deleted.versions;
    } catch (error) {
      if (error instanceof Refused && error.code === "not_found") return 0;
      throw error;
    }
  }

  async searchMemory({ namespace, ...query }: MemorySearch = {}, options: CallOptions = {}): Promise<api.Memory[]> {
    return this.#list(namespace ? path`/memory/${namespace}` : "/memory", { ...options, query });
  }

  listContracts(options: CallOptions = {}): Promise<api.Contract[]> {
    return this.#list("/contracts", options);
  }

  /** JSON Schema of what a sending model must fill in. */
  async contractSchema(name: string, options: CallOptions = {}): Promise<Record<string, unknown>> {
    return this.#call("GET", path`/contracts/${name}/schema`, options);
  }

  /** Ask to do an action, wait, and do it with the approved arguments. If it is done already, return its result. */
  async runOnce<Arguments, Result>(
    action: Action<Arguments>,
    act: (args: Arguments) => Result,
    options: RunOptions<Arguments> = {},
  ): Promise<Awaited<Result>> {
    const handoff = await this.submit({ ...action, kind: "action" }, options);
    return await this.perform(handoff, act, { ...options, asked: action.arguments });
  }

  /** The second half of `runOnce`, for an action that was submitted earlier. */
  async perform<Arguments, Result>(
    action: api.Handoff | string,
    act: (args: Arguments) => Result,
    options: RunOptions<Arguments> & { asked?: Arguments } = {},
  ): Promise<Awaited<Result>> {
    const sent = typeof action === "string" ? await this.getHandoff(action, options) : action;
    const deadline = Date.now() + (options.timeoutMs ?? Infinity);
    const handoff = await this.#settled(sent, options);
    // One that has started keeps its result, or its doubt, after its approval has ended.
    if (!handoff.operation) approved(handoff);
    const granted = approvedArguments(handoff);
    let args = granted as Arguments;
    // The caller's own objects, such as dates, are passed on if they still say what was approved.
    if ("asked" in options && canonical(options.asked) === canonical(granted)) args = options.asked as Arguments;
    else if (options.parseEdited && handoff.status === "approved") args = await options.parseEdited(granted);
    try {
      const result = await this.#operations.run(handoff, () => act(args), options);
      this.#doubts.settle(handoff);
      return result;
    } catch (error) {
      if (error instanceof Refused && error.code === "paused") {
        return await this.perform(handoff.id, act, { ...options, timeoutMs: deadline - Date.now() });
      }
      if (error instanceof InDoubt || error instanceof Unreachable) this.#doubts.add(handoff);
      throw error;
    }
  }

  /** A function that runs only once each call is approved. Its first argument is what people see and can edit. */
  guard<Arguments, Rest extends unknown[], Result>(
    tool: string,
    act: (args: Arguments, ...rest: Rest) => Result,
    { task_ref, from, operation_key, summary, conversation, ...options }: GuardOptions<Arguments, NoInfer<Rest>> = {},
  ): (args: Arguments, ...rest: Rest) => Promise<Awaited<Result>> {
    return async (args, ...rest): Promise<Awaited<Result>> => {
      const named = { task_ref, from, operation_key: operation_key?.(args), summary: summary?.(args) };
      const given = { ...options, conversation: conversation && (() => conversation(args, ...rest)) };
      return await this.runOnce({ ...named, tool, arguments: args }, (granted) => act(granted, ...rest), given);
    };
  }

  async #call<Body>(method: "GET" | "POST" | "PUT" | "DELETE", path: string, request: Request): Promise<Body> {
    return (await this.#transport.request<Body>(method, path, request)).body;
  }

  async #list<Item>(path: string, request: Request): Promise<Item[]> {
    const items: Item[] = [];
    let cursor: string | undefined;
    do {
      const query = { ...request.query, cursor, limit: 500 };
      const page = await this.#call<{ items: Item[]; next: string | null }>("GET", path, { ...request, query });
      items.push(...page.items);
      cursor = page.next ?? undefined;
    } while (cursor);
    return items;
  }

  /** The action that may have happened, if this document asks for it again. It is then not sent a second time. */
  async #inDoubt(document: api.Document, options: SubmitOptions): Promise<api.Handoff | undefined> {
    const doubted = this.#doubts.about(document);
    if (!doubted) return undefined;
    const earlier = await this.getHandoff(doubted, options);
    const mayHaveHappened = ["started", "in_doubt", "succeeded"].includes(earlier.operation?.state ?? "");
    // An approval that is free again is used, unless the request has a key that must name its own handoff.
    if (mayHaveHappened || (earlier.status === "approved" && !options.idempotencyKey)) return earlier;
    this.#doubts.settle(earlier);
    return undefined;
  }

  async #submit(request: Request): Promise<api.Handoff> {
    try {
      return await this.#call("POST", "/handoffs", request);
    } catch (error) {
      const isIncomplete = error instanceof Refused && error.code === "incomplete";
      throw isIncomplete ? new Incomplete(error.body.handoff as api.Handoff) : error;
    }
  }

  async #turnToPeople(path: string, body: unknown, { wait = true, ...options }: AskOptions): Promise<api.Review> {
    const review = await this.#call<api.Review>("POST", path, { ...options, body });
    return wait ? this.waitForReview(review, options) : review;
  }

  #settled(handoff: api.Handoff, options: WaitOptions): Promise<api.Handoff> {
    return settled(this.#transport, path`/handoffs/${handoff.id}`, handoff, options);
  }

  async #briefing<Body>(format: string, task: string | undefined, options: BriefingOptions): Promise<Body> {
    const query = { format, agent: options.agent, max_chars: options.maxChars };
    return this.#call("GET", task === undefined ? "/briefing" : path`/tasks/${task}/briefing`, { ...options, query });
  }
}

function idOf(handoff: api.Handoff | string): string {
  return typeof handoff === "string" ? handoff : handoff.id;
}

function memoryPath(namespace: string, key: string): string {
  if (namespace.includes("/")) throw new TypeError(`A namespace cannot hold a slash, as “${namespace}” does.`);
  return path`/memory/${namespace}/${key}`;
}
