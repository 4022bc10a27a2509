/** JSON that keeps integers past 2^53, and refuses values that it would silently change. */

// Node 22 has both of these; TypeScript's library does not describe them yet.
const exact = JSON as unknown as {
  rawJSON(text: string): unknown;
  parse(text: string, reviver: (key: string, value: unknown, context: { source?: string }) => unknown): unknown;
};

export function parse(text: string): unknown {
  return exact.parse(text, (_, value, { source = "" }) =>
    typeof value === "number" && !Number.isSafeInteger(value) && /^-?\d+$/.test(source) ? BigInt(source) : value,
  );
}

export function stringify(value: unknown): string {
  return JSON.stringify(value ?? null, (key, item: unknown) => {
    if (typeof item === "bigint") return exact.rawJSON(item.toString());
    const lost = lostInJson(item);
    if (lost) throw new TypeError(`${key ? `\`${key}\`` : "The value"} is ${lost}, which JSON cannot hold.`);
    return item;
  });
}

function lostInJson(item: unknown): string | undefined {
  if (typeof item === "number") return Number.isFinite(item) ? undefined : String(item);
  if (typeof item === "function" || typeof item === "symbol") return `a ${typeof item}`;
  if (typeof item !== "object" || item === null || Array.isArray(item)) return undefined;
  // A Map, a Set or a Blob would show as {} to a reviewer, and yet reach the tool whole.
  const type = Object.prototype.toString.call(item).slice(8, -1);
  return type === "Object" ? undefined : `of type ${type}`;
}

/** RFC 8785, but for integers past 2^53, which it has no form for and which are written in full. */
export function canonical(value: unknown): string {
  const write = (item: unknown): string => {
    if (Array.isArray(item)) return `[${item.map(write).join(",")}]`;
    if (!isRecord(item)) return stringify(item);
    const keys = Object.keys(item).sort();
    return `{${keys.map((key) => `${JSON.stringify(key)}:${write(item[key])}`).join(",")}}`;
  };
  return write(parse(stringify(value)));
}

export function sameJson(one: unknown, other: unknown): boolean {
  return canonical(one) === canonical(other);
}

export function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}
