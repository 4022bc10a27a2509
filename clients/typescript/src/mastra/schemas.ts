/** The schemas that the adapter gives Mastra, and parsing a gated tool's input. */

import { type StandardSchemaWithJSON, toStandardSchema } from "@mastra/core/schema";
import { validateToolInput } from "@mastra/core/tools";

import type { Parse } from "../adapters/edits.ts";
import type { Form } from "../adapters/forms.ts";
import type { AnyTool } from "./calls.ts";

/** Parses as Mastra would before it runs the tool. */
export function parserOf(tool: AnyTool): Parse {
  const schema = tool.inputSchema && toStandardSchema(tool.inputSchema);
  return (written) => {
    const { data, error } = validateToolInput(schema, written, tool.id);
    if (error) throw new Error(error.message);
    if (schema && tool.mcpMetadata) refuseUndeclared(schema, data);
    return data;
  };
}

/** An MCP server may drop an argument that it does not declare, such as `dry_run`, after a reviewer has relied on it. */
function refuseUndeclared(schema: StandardSchemaWithJSON, input: unknown): void {
  const declared = schema["~standard"].jsonSchema.input({ target: "draft-07" });
  const { properties, additionalProperties, patternProperties, allOf, anyOf, oneOf } = declared;
  if (!properties || additionalProperties || patternProperties || allOf || anyOf || oneOf) return;
  const unknown = Object.keys(input ?? {}).find((name) => !Object.hasOwn(properties, name));
  if (unknown) throw new Error(`\`${unknown}\` is not one of this tool's arguments. Call it again without that.`);
}

/** It checks as `schema` does but changes nothing, so that the adapter sees the input as the model wrote it. */
export function unparsed(schema: NonNullable<AnyTool["inputSchema"]>): StandardSchemaWithJSON {
  const { jsonSchema, validate } = toStandardSchema(schema)["~standard"];
  type Result = Awaited<ReturnType<typeof validate>>;
  const check = (value: unknown) => {
    const keep = (result: Result) => (result.issues ? result : { value });
    const result = validate(value);
    return result instanceof Promise ? result.then(keep) : keep(result);
  };
  return { "~standard": { version: 1, vendor: "handrail", jsonSchema, validate: check } };
}

/** Handrail checks the form, not Mastra, so that an incomplete one is on the timeline. */
export function unchecked(form: Form): StandardSchemaWithJSON {
  const copy = () => ({ ...structuredClone(form) });
  const jsonSchema = { input: copy, output: copy };
  return { "~standard": { version: 1, vendor: "handrail", jsonSchema, validate: (value) => ({ value }) } };
}
