/** Parsing and running one of the SDK's tools behind the gate. */

import { type Schema, Validator } from "@cfworker/json-schema";
import { type Tool, type ToolExecutionOptions, asSchema, jsonSchema } from "ai";

import type { Call } from "../adapters/calls.ts";
import { fitEdit } from "../adapters/edits.ts";
import type { Gate } from "../adapters/gate.ts";
import { withNote } from "../adapters/results.ts";
import { markGated } from "../adapters/subagents.ts";
import { stringify } from "../json.ts";
import { handoffIn, resumption } from "./pausing.ts";

export type Invocation = Pick<ToolExecutionOptions<unknown>, "toolCallId" | "messages" | "abortSignal">;
export type CallOf = (name: string, input: unknown, invocation: Invocation) => Call;

type ModelOutput = Awaited<ReturnType<NonNullable<Tool["toModelOutput"]>>>;

// Both are keyed by a call's parsed input, which the SDK passes unchanged from the schema to `toModelOutput`.
const writtenInputs = new WeakMap<object, unknown>();
const notes = new WeakMap<object, string>();

export function gatedTool(gate: Gate, callOf: CallOf, name: string, tool: Tool): Tool {
  const execute = tool.execute?.bind(tool) as ((input: unknown, invocation: Invocation) => unknown) | undefined;
  if (!execute) throw new TypeError(`“${name}” has no \`execute\`, so it cannot be gated.`);
  const parse = (written: unknown) => parsed(tool, written);

  const inputSchema = jsonSchema(() => asSchema(tool.inputSchema).jsonSchema, {
    async validate(written) {
      try {
        const value = await parse(written);
        if (isObject(value)) writtenInputs.set(value, written);
        return { success: true, value };
      } catch (error) {
        return { success: false, error: error as Error };
      }
    },
  });

  const run = async (input: unknown, invocation: Invocation) => {
    const { toolCallId, messages } = invocation;
    const call = callOf(name, input, invocation);
    const request = resumption(messages, toolCallId)?.request;
    const written = request?.inputSchemaInput ?? (isObject(input) && writtenInputs.get(input));
    const action = await gate.submit(call, gate.action(call), handoffIn(request)?.id);
    const { result, note } = await gate.perform(call, action, {
      run: (approved) => finalOutput(execute(approved, invocation)),
      fit: (edited) => fitEdit(parse, written || input, edited),
      toModelOutput: (output, approved) => tool.toModelOutput?.({ toolCallId, input: approved, output }),
    });
    if (isObject(input)) notes.set(input, note);
    return result;
  };

  const toModelOutput: Tool["toModelOutput"] = async (finished) => {
    const output = await (tool.toModelOutput ? tool.toModelOutput(finished) : plainOutput(finished.output));
    const note = notes.get(finished.input);
    return note ? withNote(output, note) : output;
  };
  return markGated({ ...tool, inputSchema, execute: run, toModelOutput } as Tool);
}

/** The SDK does not check input against a bare JSON Schema, which is all that an MCP tool has. */
async function parsed(tool: Tool, written: unknown): Promise<unknown> {
  const schema = asSchema(tool.inputSchema);
  if (schema.validate) {
    const result = await schema.validate(written);
    if (!result.success) throw result.error;
    return result.value;
  }
  // The validator writes into the schema that it is given.
  const copy = JSON.parse(JSON.stringify(await schema.jsonSchema)) as Schema;
  const draft = /draft-0([47])/.exec(copy.$schema ?? "")?.[1] as "4" | "7" | undefined;
  const { valid, errors } = new Validator(copy, draft ?? "2020-12").validate(JSON.parse(stringify(written)));
  if (!valid) throw new Error(errors.map(({ error }) => error).join(" "));
  return written;
}

/** What the SDK sends to the model for a tool that has no `toModelOutput`. */
function plainOutput(output: unknown): ModelOutput {
  if (typeof output === "string") return { type: "text", value: output };
  return { type: "json", value: JSON.parse(JSON.stringify(output) ?? "null") };
}

function isObject(value: unknown): value is object {
  return typeof value === "object" && value !== null;
}

/** A tool that streams has not finished until its last output. */
async function finalOutput(output: unknown): Promise<unknown> {
  if (!isObject(output) || !(Symbol.asyncIterator in output)) return output;
  let last: unknown;
  for await (last of output as AsyncIterable<unknown>);
  return last;
}
