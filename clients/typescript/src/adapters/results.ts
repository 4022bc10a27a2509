/** What a gated tool's result means, and what the model is told with it. */

import { withComments } from "../comments.ts";
import { isRecord, sameJson, stringify } from "../json.ts";
import type { Handoff } from "../types.ts";

const UNEXPLAINED = "the tool returned an error";

/** The error that a tool has returned rather than thrown, if it has: in MCP's form, Mastra's or the AI SDK's. */
export async function failureIn(result: unknown, toModelOutput: () => unknown): Promise<string | undefined> {
  if (isRecord(result) && (result.isError === true || result.error === true)) {
    const parts: unknown[] = Array.isArray(result.content) ? result.content : [];
    const texts = [result.message, ...parts.map((part) => isRecord(part) && part.text)];
    return texts.filter((text) => typeof text === "string").join(" ") || inText(result);
  }
  let output: unknown;
  try {
    output = await toModelOutput();
  } catch {
    // The tool has run. The framework calls this function again, and reports its error.
  }
  const isError = isRecord(output) && ["error-text", "error-json"].includes(String(output.type));
  return isError ? inText((output as { value: unknown }).value) || UNEXPLAINED : undefined;
}

function inText(value: unknown): string {
  return typeof value === "string" ? value : stringify(value);
}

/** A reviewer's edit and comments. Without it, a model would tell its user that the call ran as it was written. */
export function noteOn({ document, outcome }: Handoff, hasRun: boolean): string {
  const isEdited = outcome?.edited && !sameJson(outcome.arguments, document.arguments);
  const edit = isEdited ? `A reviewer changed the arguments to ${stringify(outcome.arguments)}.` : "";
  return withComments(hasRun ? edit : `This was done before, and was not run again. ${edit}`.trim(), outcome?.comments);
}

/** Add a note to the output of a `toModelOutput`. */
export function withNote<Output>(output: Output, note: string): Output {
  const { type, value } = output as { type?: string; value?: unknown };
  if (type === "text") return { ...output, value: `${value}\n\n${note}` };
  if (type === "content") return { ...output, value: [...(value as unknown[]), { type: "text", text: note }] };
  return { ...output, value: { result: value, note } };
}
