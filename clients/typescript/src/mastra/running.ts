/** Running a gated tool, and passing Handrail's note to the model with its result. */

import { isPlain } from "../adapters/edits.ts";
import { withNote } from "../adapters/results.ts";
import type { AnyTool, Context } from "./calls.ts";

/** Run a tool on input that its schema has parsed already. */
export function runParsed(name: string, tool: AnyTool, input: unknown, context: Context): unknown {
  const suspend = async () => {
    throw new Error(`${name} tried to suspend, which a gated tool cannot do`);
  };
  const agent = { ...context.agent!, resumeData: undefined, suspendPayload: undefined, suspend };
  // Mastra does not parse the input of a call that has resume data. The property is not enumerable, so the copy of
  // the context that the tool's own code receives does not have it.
  const resuming = Object.defineProperty({ ...context, agent }, "resumeData", { value: {}, enumerable: false });
  return tool.execute!(input, resuming);
}

/** The note goes into the result, which is all that Mastra keeps of a call while the next one is suspended. */
export function resultWithNote(tool: AnyTool, result: unknown, note: string): unknown {
  if (!note) return result;
  if (isPlain(result)) {
    // An MCP tool's result has hidden properties, which its `toModelOutput` reads.
    return Object.defineProperties({ handrailNote: note }, Object.getOwnPropertyDescriptors(result));
  }
  if (tool.toModelOutput || (result != null && typeof result !== "string")) {
    return { handrailNote: note, handrailResult: result ?? null };
  }
  return result ? `${result}\n\n${note}` : note;
}

/** The tool's own `toModelOutput`, which would otherwise drop the note. */
export function mappingWithNote({ toModelOutput }: AnyTool): AnyTool["toModelOutput"] {
  if (!toModelOutput) return undefined;
  return async (output: unknown) => {
    if (!isPlain(output) || typeof output.handrailNote !== "string") return toModelOutput(output);
    const result = "handrailResult" in output ? output.handrailResult : output;
    const mapped = result === null ? undefined : await toModelOutput(result);
    // With no mapping, the model gets the result as it is, and so the note.
    return isPlain(mapped) && "value" in mapped ? withNote(mapped, output.handrailNote) : undefined;
  };
}
