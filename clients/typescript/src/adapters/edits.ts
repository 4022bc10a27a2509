/**
 * Checking a reviewer's edit. A card shows a tool's arguments after its schema has parsed them, so an edit must not
 * be parsed again: a schema that multiplies by 12 would do so twice, and one that reads text would refuse a number.
 */

import { isRecord, parse, sameJson, stringify } from "../json.ts";

/** A tool's schema. It returns the parsed input, or throws. */
export type Parse = (written: unknown) => unknown;

type Path = string[];
type Container = Record<string, unknown>;

/**
 * The tool's input for `edited`, which says exactly what `edited` does. `written` is what the model wrote.
 *
 * The schema checks each changed value in full if it accepts its own output in that place. Where it converts the
 * value instead, no input is known that would give the edit, so only the type is checked.
 */
export async function fitEdit(schema: Parse, written: unknown, edited: unknown): Promise<unknown> {
  const parsed = async (input: unknown) => schema(input);
  const shown = parse(stringify(await parsed(written)));
  let candidate = written;
  for (const path of changedPaths(written, shown, edited)) {
    const [before, after] = [valueAt(shown, path), valueAt(edited, path)];
    const takesItsOutput = await parsed(withValue(written, path, before)).then(
      (output) => sameJson(valueAt(output, path), before),
      () => false,
    );
    if (takesItsOutput || after == null) candidate = withValue(candidate, path, after);
  }
  return shapedLike(await parsed(candidate), edited, []);
}

function changedPaths(written: unknown, shown: unknown, edited: unknown): Path[] {
  if (shown === undefined ? edited === undefined : edited !== undefined && sameJson(shown, edited)) return [];
  const all = [written, shown, edited];
  const areLists = all.every((each) => Array.isArray(each) && each.length === (shown as unknown[]).length);
  if (!areLists && !all.every(isPlain)) return [[]];
  return Object.keys({ ...(shown as Container), ...(edited as Container) }).flatMap((key) => {
    const below = changedPaths(valueAt(written, [key]), valueAt(shown, [key]), valueAt(edited, [key]));
    return below.map((path) => [key, ...path]);
  });
}

/** `edited`, with the types of `output`, which is something that the schema gave. It throws if they differ. */
function shapedLike(output: unknown, edited: unknown, path: Path): unknown {
  const place = path.length ? `\`${path.join(".")}\`` : "The input";
  if (output === undefined && edited !== undefined) throw new Error(`${place} is not one of its arguments.`);
  if (output !== undefined && edited === undefined) throw new Error(`${place} is missing.`);
  if (sameJson(output, edited)) return output;
  if (Array.isArray(output) && Array.isArray(edited)) {
    return edited.map((item, index) => shapedLike(output[index] ?? output[0], item, [...path, String(index)]));
  }
  if (isPlain(output) && isPlain(edited)) {
    const fieldOf = (key: string) => shapedLike(valueAt(output, [key]), valueAt(edited, [key]), [...path, key]);
    return Object.fromEntries(Object.keys({ ...output, ...edited }).map((key) => [key, fieldOf(key)]));
  }
  if (typeof output !== "object" && typeof output === typeof edited) return edited;
  if (typeof output === "bigint" && Number.isInteger(edited)) return BigInt(edited as number);
  if (output instanceof Date && typeof edited === "string") {
    // Dates in other forms are read in the local time zone, or rolled over into the next month.
    const date = new Date(edited);
    if ([edited, `${edited}T00:00:00.000Z`, edited.replace(/Z$/, ".000Z")].includes(date.toJSON())) return date;
  }
  throw new Error(`${place} must be a value like ${stringify(output)}, and it is ${stringify(edited)}.`);
}

function valueAt(value: unknown, [key, ...rest]: Path): unknown {
  if (key === undefined) return value;
  const hasKey = typeof value === "object" && value !== null && Object.hasOwn(value, key);
  return hasKey ? valueAt((value as Container)[key], rest) : undefined;
}

/** A copy with this value at the path. Undefined removes the key. */
function withValue(whole: unknown, [key, ...rest]: Path, value: unknown): unknown {
  if (key === undefined) return value;
  const inner = withValue(valueAt(whole, [key]), rest, value);
  if (Array.isArray(whole)) return whole.with(Number(key), inner);
  const { [key]: _, ...others } = whole as Container;
  return inner === undefined ? others : { ...others, [key]: inner };
}

export function isPlain(value: unknown): value is Container {
  return isRecord(value) && [Object.prototype, null].includes(Object.getPrototypeOf(value));
}
