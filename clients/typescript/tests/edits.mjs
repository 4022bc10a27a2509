// A reviewer's edit against real schemas: the tool gets exactly the edit, or nothing.
import assert from "node:assert/strict";

import { z } from "zod";

import { fitEdit } from "../dist/adapters/edits.js";
import { test } from "./world.mjs";

const dozens = z.number().transform((count) => count * 12);
const fromText = z.string().transform(Number);
const day = z.iso.date().transform((text) => new Date(text));
const line = z.object({ item: z.string(), count: dozens });
const fit = (field, written, edited) => {
  const schema = z.object({ field });
  const whole = (value) => (value === undefined ? {} : { field: value });
  return fitEdit((input) => schema.parse(input), whole(written), whole(edited));
};

test("an edit that fits reaches the tool as it was written", async () => {
  const two = [1, 2].map((count) => ({ item: "eggs", count }));
  for (const [field, written, edited, expected = edited] of [
    [fromText, "8", 6],
    [dozens, 2, 6],
    [dozens, 0, 6],
    [dozens.nullable(), 2, null],
    [dozens.optional(), 2, undefined],
    [z.string().optional(), undefined, "added"],
    [z.coerce.number().max(5), "1", 4],
    [z.enum(["slow", "fast"]).default("slow"), undefined, "fast"],
    [z.union([z.number(), z.literal("all")]), 5, "all"],
    [z.array(line), two.slice(1), two],
    [z.record(z.string(), z.number()), { a: 1 }, { b: 2 }],
    [z.object({ a: z.number() }).transform(({ a }) => ({ b: a })), { a: 1 }, { b: 2 }],
    [z.string().transform(BigInt), "8", 6, 6n],
    [day, "2026-01-02", "2026-03-04T00:00:00.000Z", new Date("2026-03-04")],
    [
      z.object({ day, n: dozens }),
      { day: "2026-01-02", n: 1 },
      { day: "2026-01-02T00:00:00.000Z", n: 5 },
      { day: new Date("2026-01-02"), n: 5 },
    ],
  ]) {
    assert.deepEqual((await fit(field, written, edited)).field, expected);
  }
});

test("an edit that does not fit is refused, with the reason", async () => {
  const range = z.object({ from: z.number(), to: z.number() }).refine(({ from, to }) => from < to, "Backwards");
  for (const [field, written, edited, reason] of [
    [fromText, "8", "6", /`field` must be a value like 8, and it is "6"/],
    [dozens, 2, null, /expected number/],
    [z.coerce.number().max(5), "1", 100, /Too big/],
    [z.coerce.number(), 1, "4", /must be a value like 4/],
    [z.enum(["slow", "fast"]).default("slow"), undefined, "warp", /Invalid option/],
    [z.string().default("slow"), undefined, undefined, /`field` is missing/],
    [line, { item: "eggs", count: 1 }, { item: "eggs", count: 12, dry_run: true }, /`field.dry_run` is not one of/],
    [z.array(line), [{ item: "eggs", count: 1 }], [{ item: 7, count: 12 }], /expected string/],
    [range, { from: 1, to: 2 }, { from: 3, to: 2 }, /Backwards/],
    [day, "2026-01-02", "2026-02-30", /must be a value like/],
    [z.url().transform((text) => new URL(text)), "https://example.com/", "nowhere", /Invalid URL/],
  ]) {
    await assert.rejects(fit(field, written, edited), reason);
  }
});
