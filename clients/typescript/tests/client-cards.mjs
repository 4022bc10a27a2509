// What the plain client adds to a card, and what it brings back: `run.context` and a reviewer's comments.
import assert from "node:assert/strict";

import * as hr from "handrail-client";

import { begun, test, thrown } from "./world.mjs";

const action = (amount) => ({
  kind: "action",
  task_ref: "SUP-1",
  from: "support",
  tool: "refund",
  arguments: { amount },
});
const user = (text) => ({ role: "user", text });
const textsOf = ({ document }) => (document.run?.context ?? []).map(({ text }) => text);

let amount = 0;
const stored = async (handrail, context, options) =>
  textsOf(await handrail.submit({ ...action(++amount), run: { context } }, options));

test("context is the latest turns that fit, and always has the user's latest message", async ({ handrail }) => {
  const results = (count, text) => Array.from({ length: count }, (_, n) => ({ role: "tool", text: `${n}${text}` }));
  const chat = [user("Old"), user("It broke"), ...results(60, ""), { role: "system", text: "Rules" }, user(" ")];
  const latest = results(60, "").map(({ text }) => text);
  assert.deepEqual(await stored(handrail, chat), ["It broke", ...latest.slice(-19)]);

  const long = [user("It broke"), ...results(30, " word".repeat(1000))];
  for (const [context, most] of [
    [undefined, 8000],
    [300, 300],
    [32_000, 32_000],
  ]) {
    const [first, ...rest] = await stored(handrail, long, { context });
    const size = [first, ...rest].join("").length;
    assert.ok(size <= most && size > most - 30, `${size} of ${most}`);
    assert.equal(first, "It broke");
    assert.match(rest.at(-1), /^29 word/);
    assert.ok(rest.every((text) => text.length <= 2000 && text.endsWith(" [… cut]")));
  }

  const odd = [user("nul\0 \ud800"), user("😀".repeat(1500)), { role: "tool", text: { mean: NaN } }];
  assert.deepEqual(await stored(handrail, odd), ["nul\ufffd \ufffd", `${"😀".repeat(996)} [… cut]`, '{"mean":null}']);
});

test("a cut never leaves a part of a credential for the server to store", async ({ handrail }) => {
  const body = "Zq7".repeat(16);
  const credentials = [
    `ghp_${body}`,
    `Authorization: Bearer ${body}`,
    `{"SecretAccessKey":"${body}"}`,
    `postgres://app:Zq7é${body}é@db.example/shop`,
    `-----BEGIN RSA PRIVATE ${"KEY"}-----\n${body}\nZq7 Zq7\n-----END RSA PRIVATE KEY-----`,
  ];
  for (const credential of credentials) {
    // The limit falls at every third character of it in turn.
    const turns = [];
    for (let inside = 0; inside < credential.length + 12; inside += 3) {
      turns.push({ role: "tool", text: `${"a ".repeat(1000).slice(inside + 9)} ${credential} ${"b ".repeat(20)}` });
    }
    const texts = [];
    while (turns.length) texts.push(...(await stored(handrail, turns.splice(0, 16), { context: 32_000 })));
    assert.doesNotMatch(texts.join(), /Z/, credential);
    assert.match(texts.at(-1), /secret removed/, credential);
  }
});

test("a turn that is named by a command of several lines gets a name of one line", async ({ handrail }) => {
  const context = [{ role: "tool", name: "cd app\r\n\tmake", text: "Done" }];
  const { document } = await handrail.submit({ ...action(++amount), run: { context } });
  assert.equal(document.run.context[0].name, "cd app make");
});

test("context can be switched off, and observed reports carry none", async ({ handrail, client }) => {
  const chat = [user("It broke")];
  assert.deepEqual(await stored(handrail, chat, { context: false }), []);
  assert.deepEqual(await stored(client({ context: false }), chat), []);
  assert.deepEqual(await stored(client({ context: false }), chat, { context: true }), ["It broke"]);
  process.env.HANDRAIL_CONTEXT = "0";
  try {
    assert.deepEqual(await stored(handrail, chat, { context: 500 }), []);
  } finally {
    delete process.env.HANDRAIL_CONTEXT;
  }
  for (const context of [-1, 32_001, 0.5, "all", chat]) assert.throws(() => client({ context }), /`context` must be/);

  handrail.observe({ ...action(0), task_ref: "SUP-2", run: { id: "run-1", context: chat } });
  await handrail.flush();
  assert.deepEqual((await handrail.listHandoffs({ task: "SUP-2" })).map(textsOf), [[]]);
});

test("a guarded function sends its conversation, and runs if that cannot be read", async (world) => {
  await world.policy({ when: { kind: "action" }, then: "allow" });
  const conversation = (_, chat) => chat.map(user);
  const refund = world.handrail.guard("refund", ({ amount }) => amount, { task_ref: "SUP-1", from: "a", conversation });

  assert.deepEqual([await refund({ amount: 1 }, ["It broke"]), await refund({ amount: 2 })], [1, 2]);

  assert.deepEqual((await world.handrail.listHandoffs()).map(textsOf), [["It broke"], []]);
  assert.match(world.errors.join(), /conversation could not be read/);
});

test("a retry with newer context is the same handoff", async ({ handrail }) => {
  const send = (text) => handrail.submit(action(5), { idempotencyKey: "one", conversation: () => [user(text)] });
  const [first, second] = [await send("It broke"), await send("Hello?")];
  assert.deepEqual([second.id, textsOf(second)], [first.id, ["It broke"]]);
});

test("comments come with a rejection, an approval and a phase that is sent back", async (world) => {
  const { handrail, judge } = world;
  const content = "--- a/src/pay.py\n+++ b/src/pay.py\n@@ -14 +14 @@\n-    retries = 3\n+    retries = 30\n";
  const artifacts = [{ path: "change.diff", type: "diff", content }];
  const transfer = { task_ref: "SUP-1", from: "coder", to: "tester", allowed_next_action: "Test", artifacts };
  const comments = [{ artifact: "change.diff", line: 5, text: "Three is enough." }];
  const told = "\n\nA reviewer commented on src/pay.py, line 14:\n> +    retries = 30\nThree is enough.";

  const rejected = begun(handrail.handOff(transfer));
  await judge("reject", { comments });
  const error = await thrown(hr.Rejected, rejected);
  assert.ok(error.message.endsWith(`Do not send it again unchanged.${told}`), error.message);
  assert.equal(error.comments[0].quote, "+    retries = 30");

  const approved = begun(handrail.handOff({ ...transfer, allowed_next_action: "Test it all" }));
  await judge("approve", { comments });
  assert.equal(hr.withComments("Approved.", (await approved).outcome.comments), `Approved.${told}`);

  await world.admin("PUT", "/phases", { phases: [{ name: "Draft" }] });
  await handrail.note("SUP-2", { summary: "Drafted", artifacts }, { from: "coder" });
  const signoff = begun(handrail.requestSignoff("SUP-2"));
  await judge("reject", { comments });
  assert.ok((await thrown(hr.Rejected, signoff)).message.endsWith(told));
});

test("a draft policy is tested against what people rejected", async ({ handrail, admin }) => {
  const { id, review } = await handrail.submit(action(900));
  await admin("POST", `/reviews/${review.id}/verdicts`, { verdict: "reject", digest: review.digest, reason: "No" });

  const [found] = await handrail.wronglyAllowed("rules: [{then: allow}]");
  assert.deepEqual([found.handoff, found.objection, found.rule], [id, "rejected", 1]);
  assert.deepEqual(await handrail.wronglyAllowed("rules: [{then: allow}]", { since: new Date(Date.now() + 1000) }), []);
});
