/** One request, tried until it is answered: always with the same idempotency key. */

import { HandrailError, NotConfigured, Refused, Unreachable, messageOf } from "./errors.ts";
import { isRecord, parse, stringify } from "./json.ts";
import type { WriteOptions } from "./types.ts";

export interface Connection {
  /** By default, `HANDRAIL_URL`. */
  url?: string;
  /** By default, `HANDRAIL_KEY`. */
  key?: string;
  /** How long a call keeps trying while Handrail cannot be reached: a minute by default. */
  retryMs?: number;
  fetch?: typeof fetch;
}

export interface Request extends WriteOptions {
  query?: Record<string, string | number | boolean | undefined>;
  body?: unknown;
  /** Sent in place of a JSON body. */
  markdown?: string;
  /** Sent in place of a JSON body, with its own type. */
  file?: Blob;
  /** Whether a successful answer is a `Download`. */
  isDownload?: boolean;
}

export interface Download {
  data: Uint8Array;
  etag: string;
}

export interface Reply<Body> {
  status: number;
  body: Body;
}

const ANSWER_MS = 30_000;
const FILE_MS = 120_000; // 10 MB on a slow line
const MOST_JITTER_MS = 5000;
const TRANSIENT = new Set([408, 429, 500, 502, 503, 504]);

export class Transport {
  readonly #url: string;
  readonly #key: string;
  readonly retryMs: number;
  readonly #fetch: typeof fetch | undefined;

  constructor(connection: Connection) {
    const env = globalThis.process?.env ?? {};
    const url = (connection.url ?? env.HANDRAIL_URL ?? "").trim();
    this.#key = (connection.key ?? env.HANDRAIL_KEY ?? "").trim();
    if (!/^https?:\/\/[^@?#]+$/i.test(url) || !URL.canParse(url)) {
      throw new NotConfigured("Set HANDRAIL_URL, or pass `url`: Handrail's address, such as http://127.0.0.1:8000.");
    }
    if (!/^[!-~]+$/.test(this.#key)) {
      throw new NotConfigured("Set HANDRAIL_KEY, or pass `key`: an agent key, as `handrail key add` prints it.");
    }
    this.#url = url.replace(/\/+$/, "").replace(/\/api\/v1$/, "");
    this.retryMs = connection.retryMs ?? 60_000;
    this.#fetch = connection.fetch;
  }

  async request<Body>(method: "GET" | "POST" | "PUT" | "DELETE", path: string, request: Request = {}): Promise<Reply<Body>> {
    const url = new URL(`${this.#url}/api/v1${path}`);
    for (const [name, value] of Object.entries(request.query ?? {})) {
      if (value !== undefined) url.searchParams.set(name, String(value));
    }
    const headers = new Headers({ Authorization: `Bearer ${this.#key}` });
    const body = method === "GET" ? undefined : (request.file ?? request.markdown ?? stringify(request.body ?? {}));
    if (body !== undefined) {
      const type = request.markdown === undefined ? "application/json" : "text/markdown; charset=utf-8";
      headers.set("Content-Type", request.file?.type ?? type);
      // A header holds only ASCII, and a key is often made from a task's ref.
      const key = (request.idempotencyKey || crypto.randomUUID()).toWellFormed();
      headers.set("Idempotency-Key", key.replace(/[^ -~]+/g, encodeURIComponent));
    }
    const deadline = Date.now() + (request.retryMs ?? this.retryMs);
    const answerMs = request.file || request.isDownload ? FILE_MS : ANSWER_MS + Number(request.query?.wait ?? 0) * 1000;

    for (let tries = 0; ; tries++) {
      request.signal?.throwIfAborted();
      const signal = AbortSignal.any([AbortSignal.timeout(answerMs), ...(request.signal ? [request.signal] : [])]);
      let cause: unknown;
      let asked = 0;
      try {
        // Following a redirect would turn a POST into a GET.
        const response = await (this.#fetch ?? fetch)(url, { method, headers, body, signal, redirect: "manual" });
        if (request.isDownload && response.ok) {
          const data = new Uint8Array(await response.arrayBuffer());
          return { status: response.status, body: { data, etag: response.headers.get("ETag") ?? "" } as Body };
        }
        const text = await response.text();
        if (!TRANSIENT.has(response.status)) return this.#read(response, text, request.query?.format === "markdown");
        cause = new Error(`it answered ${response.status}`);
        asked = retryAfterMs(response.headers.get("Retry-After"));
      } catch (error) {
        if (error instanceof HandrailError) throw error;
        request.signal?.throwIfAborted();
        cause = error instanceof Error && error.cause ? error.cause : error;
      }
      const left = deadline - Date.now();
      if (left <= 0 || asked > left) {
        const message = `Handrail at ${this.#url} could not be reached (${messageOf(cause)}). Try again later.`;
        throw new Unreachable(message, { cause });
      }
      const backoff = Math.min(100 * 2 ** tries, 3000) * (0.5 + Math.random() / 2);
      await sleep(Math.min(Math.max(withJitter(asked), backoff), left), request.signal);
    }
  }

  #read<Body>(response: Response, text: string, isMarkdown: boolean): Reply<Body> {
    const { ok, status, headers } = response;
    const type = headers.get("Content-Type") ?? "";
    if (ok && isMarkdown && type.startsWith("text/markdown")) return { status, body: text as Body };
    const body = type.includes("json") ? parse(text) : undefined;
    if (ok && isRecord(body)) return { status, body: body as Body };
    if (isRecord(body) && body.code) throw new Refused(status, body);
    const moved = headers.has("Location") ? `, and points to ${headers.get("Location")}` : "";
    const detail = `${this.#url} answered ${status}, but not as Handrail does${moved}. Check the address.`;
    throw new Refused(status, { code: "not_handrail", detail });
  }
}

/** A path with each value as one segment. */
export function path(parts: TemplateStringsArray, ...values: string[]): string {
  const segments = values.map((value) => {
    // A URL drops these, and the request would reach another route.
    if (/^\.{0,2}$/.test(String(value ?? "").trim())) throw new TypeError(`“${value}” cannot be an id, ref or key.`);
    return encodeURIComponent(String(value).toWellFormed());
  });
  return String.raw(parts, ...segments);
}

function retryAfterMs(header: string | null): number {
  if (!header) return 0;
  return (/^[\d.]+$/.test(header) ? Number(header) * 1000 : Date.parse(header) - Date.now()) || 0;
}

/** Lengthen a wait at random, so that clients that were refused together do not all come back together. */
export function withJitter(ms: number): number {
  return ms + Math.random() * Math.min(ms, MOST_JITTER_MS);
}

export function sleep(ms: number, signal?: AbortSignal): Promise<void> {
  return new Promise((resolve, reject) => {
    signal?.throwIfAborted();
    const stop = () => {
      clearTimeout(timer);
      reject(signal?.reason);
    };
    const done = () => {
      signal?.removeEventListener("abort", stop);
      resolve();
    };
    const timer = setTimeout(done, Math.min(Math.max(ms, 0), 2 ** 31 - 1));
    signal?.addEventListener("abort", stop, { once: true });
  });
}
