// Runs a snippet from the manual, for the `*-manual.mjs` cases. Pytest reads the page, and sends them as `snippets`.
import assert from "node:assert/strict";

const AsyncFunction = (async () => {}).constructor;

export const LATER = "// Later, in any process:\n";

/** The code before this text, and the code from it on. */
export function cut(code, text) {
  const at = code.indexOf(text);
  assert.ok(at > 0, `The snippet has no ${text}`);
  const imports = code.match(/^import .*\n/gm) ?? [];
  return [code.slice(0, at), imports.join("") + code.slice(at)];
}

/** Runs it among these names. Gives those that it declares, and as `last` the value of a closing expression. */
export async function run(code, names) {
  const declared = [...code.matchAll(/^const (?:\{(.*?)\}|(\w+)) =/gm)].map(([, several, one]) => several ?? one);
  const body = code
    .replace(/^import (\{.*\}) from (".*");$/gm, "const $1 = await load($2);")
    .replace(/^(?!const )(?=.+\n*$(?![^]))/m, "last = ");
  const whole = `"use strict"; let last;\n${body}\nreturn { last, ${declared} };`;
  return new AsyncFunction("load", ...Object.keys(names), whole)((name) => import(name), ...Object.values(names));
}
