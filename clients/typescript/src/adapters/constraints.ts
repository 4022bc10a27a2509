/** Passing a task's constraints on word for word, whatever a model remembers of them. */

import type { Handrail } from "../client.ts";
import { Refused } from "../errors.ts";
import type { Document } from "../types.ts";

/** The transfer, with each of its task's constraints that it lacks. `run` says how many were appended. */
export async function withStandingConstraints(
  handrail: Handrail,
  transfer: Document,
  signal?: AbortSignal,
): Promise<Document> {
  const stated: unknown = transfer.constraints ?? [];
  const own: unknown = typeof stated === "string" ? [stated] : stated;
  const isSpeltOtherwise = Object.keys(transfer).some((name) => name !== "constraints" && /^constraints$/i.test(name));
  if (!transfer.task_ref || !Array.isArray(own) || isSpeltOtherwise) return transfer;
  const task = await handrail.getTask(transfer.task_ref, { signal }).catch((error: unknown) => {
    if (!(error instanceof Refused && error.status === 404)) throw error;
  });
  const missing = (task?.constraints ?? []).map(({ text }) => text).filter((text) => !own.includes(text));
  if (!missing.length) return transfer;
  const run = { ...transfer.run, constraints_passed_on: missing.length };
  return { ...transfer, constraints: [...own, ...missing], run };
}
