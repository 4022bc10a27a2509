/** The form that a sending model fills in to hand work to another agent. */

import type { Handrail } from "../client.ts";
import { isRecord } from "../json.ts";
import { fold } from "../names.ts";
import type { Contract, Document, Kind } from "../types.ts";

export interface Form {
  type: "object";
  properties: Record<string, object>;
  required: string[];
  $defs?: Record<string, object>;
}

const texts = (description: string) => ({ type: "array", items: { type: "string" }, description });

export function plainForm(): Form {
  const properties = {
    allowed_next_action: { type: "string", description: "What the receiver is to do, and where it must stop" },
    summary: { type: "string", description: "What it needs to know" },
    constraints: texts("Every limit that it must keep to, in its original words"),
    completed: texts("What is done already"),
    sources: texts("What to work from"),
    open_questions: texts("What is still unknown"),
  };
  return { type: "object", properties, required: ["allowed_next_action"] };
}

/** With the fields of every contract on the route. If they cannot be read, the check still names what is missing. */
export async function formFor(handrail: Handrail, kind: Kind, from: string, to: string): Promise<Form> {
  const form = plainForm();
  const covers = ({ contract: { applies_to: route = {} } }: Contract) =>
    (route.kind ?? "transfer") === kind && namedBy(route.from, from) && namedBy(route.to, to);
  const brief = { retryMs: 0, signal: AbortSignal.timeout(5000) };
  const schemas = await handrail
    .listContracts(brief)
    .then((all) => Promise.all(all.filter(covers).map(({ name }) => handrail.contractSchema(name, brief))))
    .catch(() => []);
  for (const schema of schemas as unknown as Form[]) {
    for (const [name, field] of Object.entries(schema.properties)) {
      const { description } = (form.properties[name] ?? {}) as { description?: string };
      form.properties[name] = { ...(description && { description }), ...field };
    }
    form.required = [...new Set([...form.required, ...schema.required])];
    if (schema.$defs) form.$defs = { ...form.$defs, ...schema.$defs };
  }
  return form;
}

// The adapter says who hands what to whom. These are squashed, since the server reads any spelling.
const NOT_THE_MODELS = new Set(
  "kind taskref taskid from fromagent sender to toagent receiver run runid observed occurredat".split(" "),
);

export function filledIn(input: unknown): Document {
  const isOwn = (name: string) => !NOT_THE_MODELS.has(fold(name).replace(/[^\p{L}\p{N}]/gu, ""));
  if (!isRecord(input)) return typeof input === "string" ? { allowed_next_action: input } : {};
  return Object.fromEntries(Object.entries(input).filter(([name, value]) => value != null && isOwn(name)));
}

/** As the server matches: `*`, `?`, `[abc]` and `[!abc]`, in any letter case. */
function namedBy(globs: string[] | undefined, name: string): boolean {
  const translate = (part: string, not?: string, set?: string) =>
    set ? `[${not ? "^" : ""}${set.replace(/[\\\]^]/g, "\\$&")}]` : ({ "*": ".*", "?": "." }[part] ?? `\\${part}`);
  const pattern = (glob: string) => fold(glob).replace(/\[(!?)(.[^\]]*)\]|[\\^$.*+?()[\]{}|]/g, translate);
  return !globs?.length || globs.some((glob) => new RegExp(`^${pattern(glob)}$`, "s").test(fold(name)));
}
