import assert from "node:assert/strict";
import { mkdir, symlink, writeFile } from "node:fs/promises";

import * as hr from "handrail-client";

import { begun, eventually, test, thrown } from "./world.mjs";

const transfer = {
  task_ref: "SUP-1",
  from: "researcher",
  to: "drafter",
  allowed_next_action: "Draft",
  sources: ["a.pdf"],
};
const refund = { task_ref: "SUP-1", from: "support", tool: "refund", arguments: { amount: 500 } };
const allow = { when: { kind: "action" }, then: "allow" };
const never = () => assert.fail("It ran.");

test("a handoff waits, and comes back as edited", async ({ handrail, judge }) => {
  const told = [];
  const waiting = begun(handrail.handOff(transfer, { onPending: ({ id }) => told.push(id) }));
  await judge("approve", { edit: { allowed_next_action: "Draft clause 1 only" } });
  const handoff = await waiting;
  assert.equal(handoff.outcome.allowed_next_action, "Draft clause 1 only");
  assert.deepEqual(told, [handoff.id]);
  assert.equal((await handrail.waitFor(handoff.id)).status, "approved");
  assert.equal(
    (await handrail.readback(handoff, { agent: "drafter", first_action: "Draft clause 1 only" })).matches,
    true,
  );
  assert.equal((await handrail.briefingData("SUP-1")).owner, "drafter");
  assert.match(await handrail.briefing("SUP-1", { agent: "drafter" }), /^#.*Draft clause 1 only/s);
});

test("a batch has a result for each document", async ({ handrail }) => {
  const documents = [{ ...transfer, sources: [] }, { kind: "memo" }, transfer];
  const [thin, unreadable, sent] = await handrail.submitBatch(documents, { idempotencyKey: "monday" });
  assert.ok(thin.error instanceof hr.Incomplete);
  assert.ok(unreadable.error instanceof hr.Refused);
  assert.deepEqual([unreadable.status, unreadable.handoff], [400, null]);
  assert.deepEqual([sent.status, sent.handoff.status, sent.error], [201, "pending", null]);
  const [again] = await handrail.submitBatch(documents, { idempotencyKey: "monday" });
  assert.equal(again.handoff.id, thin.handoff.id);
});

test("a batch does not ask anew for an action that is in doubt", async ({ handrail, policy }) => {
  await policy(allow);
  const timeOut = () => Promise.reject(new Error("The bank timed out."));
  const doubt = await thrown(hr.InDoubt, handrail.runOnce(refund, timeOut));
  const note = { task_ref: "SUP-1", kind: "note", summary: "Asked the bank" };
  const [repeated, noted] = await handrail.submitBatch([{ ...refund, kind: "action" }, note]);
  assert.deepEqual([repeated.handoff.id, noted.handoff.kind], [doubt.handoff.id, "note"]);
});

test("each end of a handoff has its own error", async ({ handrail, judge, policy }) => {
  const bare = { ...transfer, sources: [] };
  const incomplete = await thrown(hr.Incomplete, handrail.handOff(bare));
  assert.deepEqual(
    incomplete.problems.map((problem) => problem.code),
    ["missing_evidence"],
  );
  assert.deepEqual(await handrail.check(bare), incomplete.problems);

  const first = (await thrown(hr.StillPending, handrail.handOff(transfer, { timeoutMs: 50 }))).handoff;
  const second = await handrail.submit({ ...transfer, allowed_next_action: "Publish" });
  await thrown(hr.Superseded, handrail.waitFor(first));
  await judge("reject", { reason: "Too early" });
  assert.equal((await thrown(hr.Rejected, handrail.waitFor(second))).reason, "Too early");

  const third = await handrail.submit({ ...transfer, allowed_next_action: "Outline" });
  await handrail.withdraw(third, "Not needed");
  await thrown(hr.Withdrawn, handrail.waitFor(third));
  await thrown(hr.NotApproved, handrail.handOff({ ...transfer, observed: true }));
  await policy({ when: { kind: "action" }, then: "review", expires_after: "1s" });
  await thrown(hr.Expired, handrail.runOnce(refund, never));
});

test("an approval that was revoked since it was read permits nothing", async ({ handrail, admin, policy }) => {
  await policy(allow);
  const action = await handrail.handOff({ ...refund, kind: "action" });
  await admin("POST", `/handoffs/${action.id}/withdraw`, { reason: "Fraud" });
  await thrown(hr.Withdrawn, handrail.waitFor(action));
  assert.equal((await thrown(hr.Withdrawn, handrail.perform(action, never))).reason, "Fraud");
});

test("notes, proposals, questions, sign-offs and finishing", async ({ handrail, admin, judge }) => {
  const task = "örder/7 #1?";
  await admin("PUT", "/phases", { phases: [{ name: "Draft" }] });
  assert.equal((await handrail.openTask({ ref: task, goal: "Renew" })).goal, "Renew");
  const note = await handrail.note(task, "## Completed\n- Read the terms\n", { from: "drafter", idempotencyKey: task });
  assert.deepEqual([note.status, note.from, note.document.completed], ["recorded", "drafter", ["Read the terms"]]);
  await handrail.note(task, { summary: "Half done" });
  assert.match(await handrail.briefing(task), /Half done/);

  const proposal = await handrail.propose("Never promise a date", { rule: true });
  await judge("approve");
  await handrail.waitForReview(proposal.review.id);
  assert.equal((await handrail.getDecision(proposal.ref)).status, "approved");
  assert.match(await handrail.briefing(), /Never promise a date/);

  const asking = begun(handrail.ask(task, "Which law?", { options: ["Swedish", "Danish"] }));
  await judge("answer", { option: "Swedish" });
  assert.equal((await asking).answer, "Swedish");

  const open = await handrail.requestSignoff(task, { wait: false });
  assert.equal((await thrown(hr.Refused, handrail.finish(task))).code, "phase_not_signed_off");
  await judge("reject", { reason: "Clause 2 is missing" });
  assert.equal((await thrown(hr.Rejected, handrail.waitForReview(open))).reason, "Clause 2 is missing");
  const signing = begun(handrail.requestSignoff(task, { summary: "With clause 2" }));
  await judge("approve");
  assert.equal((await signing).verdict, "approve");
  await handrail.finish(task, "Renewed");
  assert.equal((await handrail.getTask(task)).state, "done");
});

test("memory", async ({ handrail }) => {
  assert.equal(await handrail.recall("crm", "a/b?c"), undefined);
  await handrail.remember("crm", "a/b?c", { id: 2n ** 64n + 1n }, { expectedVersion: 0 });
  const conflict = await thrown(hr.Refused, handrail.remember("crm", "a/b?c", 1, { expectedVersion: 0 }));
  assert.deepEqual([conflict.status, conflict.code], [409, "version_conflict"]);
  await handrail.remember("crm", "a/b?c", "later");
  assert.deepEqual((await handrail.recall("crm", "a/b?c", { version: 1 })).value, { id: 2n ** 64n + 1n });
  assert.deepEqual(
    (await handrail.searchMemory({ namespace: "crm", history: true })).map((row) => row.version),
    [1, 2],
  );
  assert.deepEqual([await handrail.deleteMemory("crm", "a/b?c"), await handrail.deleteMemory("crm", "a/b?c")], [2, 0]);
  assert.equal(await handrail.recall("crm", "a/b?c"), undefined);
});

test("a list is read to its last page", async ({ client }) => {
  const handrail = client({ fetch: (url, init) => fetch(String(url).replace("limit=500", "limit=2"), init) });
  for (const key of "abcde") await handrail.remember("crm", key, 1);
  assert.equal((await handrail.searchMemory()).map((row) => row.key).join(""), "abcde");
});

test("a guarded function runs the edited arguments, with big integers exact", async ({ handrail, judge }) => {
  const ran = [];
  const options = { task_ref: "SUP-1", operation_key: ({ order }) => `refund:${order}` };
  const guarded = handrail.guard("refund", (args, extra) => (ran.push([args, extra]), args), options);
  const asked = { order: 2n ** 53n + 1n, amount: 500 };
  const waiting = begun(guarded(asked, "context"));
  await judge("approve", { edit: { arguments: { order: JSON.rawJSON("9007199254740993"), amount: 50 } } });
  const edited = { order: 9007199254740993n, amount: 50 };
  assert.deepEqual([await waiting, await guarded(asked)], [edited, edited]);
  assert.deepEqual(ran, [[edited, "context"]]);
});

test("only what people saw reaches the function", async ({ handrail, judge, card, policy }) => {
  const args = { amount: 500 };
  const waiting = begun(handrail.runOnce({ ...refund, arguments: args }, ({ amount }) => amount));
  await card();
  args.amount = 9000;
  await judge("approve");
  assert.equal(await waiting, 500);
  for (const hidden of [new Map([["a", 1]]), NaN, () => 1]) {
    await thrown(TypeError, handrail.runOnce({ ...refund, arguments: { hidden } }, never));
  }
  await policy(allow);
  const own = { on: new Date(0), huge: 1e20, left_out: undefined };
  assert.equal(await handrail.runOnce({ ...refund, arguments: own }, (given) => given === own), true);
  assert.equal(await handrail.guard("ping", () => "pong")(), "pong");
});

test("an exception frees no other attempt until a person says so", async ({ handrail, judge, card, policy }) => {
  await policy(allow);
  const cause = new Error("timed out");
  const doubt = await thrown(
    hr.InDoubt,
    handrail.runOnce(refund, () => Promise.reject(cause)),
  );
  assert.deepEqual([doubt.cause, doubt.reviewId], [cause, (await card()).id]);
  await thrown(hr.InDoubt, handrail.runOnce(refund, never));
  await judge("did_not_happen");
  assert.equal(await handrail.runOnce(refund, () => "done"), "done");
  assert.deepEqual(
    (await handrail.listHandoffs()).map((each) => each.operation.attempt),
    [2],
  );
  assert.equal(await handrail.runOnce(refund, () => "another"), "another");
});

test("DidNotHappen frees another attempt", async ({ handrail, policy }) => {
  await policy(allow);
  const keyed = { ...refund, operation_key: "refund:1" };
  await thrown(
    hr.DidNotHappen,
    handrail.runOnce(keyed, () => Promise.reject(new hr.DidNotHappen("declined"))),
  );
  let runs = 0;
  assert.deepEqual(await Promise.all([1, 2, 3].map(() => handrail.runOnce(keyed, async () => ++runs))), [1, 1, 1]);
});

test("a lost grant ends in doubt, and nothing runs", async ({ behind, policy, card, client }) => {
  await policy(allow);
  const { handrail } = await behind(({ path }, earlier) => path.endsWith("/start") && !earlier && "reply");
  const keyed = { ...refund, operation_key: "refund:1" };
  assert.equal((await thrown(hr.InDoubt, handrail.runOnce(keyed, never))).reviewId, (await card()).id);
  await thrown(hr.InDoubt, client().runOnce(keyed, never));
});

test("other lost requests and replies are retried with one key", async ({ behind, policy }) => {
  await policy(allow);
  const { handrail, seen } = await behind(
    ({ path }, earlier) => !earlier && (path.endsWith("/start") ? "request" : "reply"),
  );
  let runs = 0;
  assert.equal(await handrail.runOnce(refund, () => ++runs), 1);
  const keys = seen.map(({ key }) => key);
  assert.deepEqual(
    keys,
    [...new Set(keys)].flatMap((key) => [key, key]),
  );
  const [action, ...others] = await handrail.listHandoffs();
  assert.deepEqual([keys.length, others, action.operation.state, action.operation.result], [6, [], "succeeded", 1]);
});

test("a result that cannot be stored or sent is still returned", async ({ handrail, behind, policy, errors }) => {
  await policy(allow);
  for (const result of [new Map(), "x".repeat(3_000_000)])
    assert.equal(await handrail.runOnce(refund, () => result), result);
  assert.deepEqual(
    (await handrail.listHandoffs()).map((each) => each.operation.state),
    ["succeeded", "succeeded"],
  );
  const cut = await behind(({ path }) => path.endsWith("/result") && "request", { retryMs: 100 });
  assert.equal(await cut.handrail.runOnce(refund, () => "done"), "done");
  assert.match(errors[0].message, /refund succeeded, but that could not be reported/);
});

test("Retry-After is honoured", async ({ behind }) => {
  const { handrail, seen } = await behind((_, earlier) => !earlier && [429, { "Retry-After": "1" }]);
  await handrail.submit(transfer);
  assert.ok(seen[1].at - seen[0].at >= 990);
  const closed = await behind(() => [503, { "Retry-After": new Date(Date.now() + 3_600_000).toUTCString() }]);
  await thrown(hr.Unreachable, closed.handrail.submit(transfer));
  assert.equal(closed.seen.length, 1);
});

test("a signal stops a wait, and a grant that it overtakes is given back", async ({
  handrail,
  behind,
  judge,
  card,
}) => {
  const waiting = new AbortController();
  const run = begun(handrail.runOnce(refund, never, { signal: waiting.signal }));
  const { handoff } = await card();
  waiting.abort();
  assert.equal(await run.catch((error) => error), waiting.signal.reason);
  await judge("approve");
  const starting = new AbortController();
  const proxied = await behind(({ path }) => path.endsWith("/start") && starting.abort());
  await assert.rejects(proxied.handrail.perform(handoff, never, { signal: starting.signal }), { name: "AbortError" });
  assert.equal(await handrail.perform(handoff, () => "done"), "done");
});

test("a wrong address or key is named", async ({ client, behind, url, handrail }) => {
  assert.throws(() => client({ url: "localhost:8000" }), { name: "NotConfigured", message: /HANDRAIL_URL/ });
  assert.throws(() => client({ key: "" }), { name: "NotConfigured", message: /HANDRAIL_KEY/ });
  assert.equal((await thrown(hr.Refused, client({ key: "wrong" }).briefing())).status, 401);
  assert.deepEqual(await client({ url: `${url}/api/v1/\r\n` }).listHandoffs(), []);
  const moved = await behind(() => [301, { Location: url }]);
  assert.match((await thrown(hr.Refused, moved.handrail.submit(transfer))).message, /points to http/);
  const down = await behind(() => "request", { retryMs: 100 });
  await thrown(hr.Unreachable, down.handrail.runOnce(refund, never));
  await thrown(TypeError, handrail.briefing(".."));
});

test("artifacts are hashed as the server hashes them, and verified", async ({ handrail, folder }) => {
  const root = `${folder}/work`;
  await mkdir(root);
  await writeFile(`${root}/a.md`, "\uFEFFsmörgås\r\n");
  await writeFile(`${root}/b.bin`, Buffer.from([0, 255]));
  const files = [
    await hr.artifact("a.md", { root, show: true }),
    await hr.artifact(`${root}/b.bin`, { root, show: true }),
  ];
  assert.deepEqual(
    files.map(({ path, content }) => [path, content]),
    [
      ["a.md", "\uFEFFsmörgås\r\n"],
      ["b.bin", undefined],
    ],
  );
  const odd = { ...(await hr.artifact("c", { content: "😀\0\ud800" })), 10: 1e21, 9: 0.1, "\uFB33": -0, "😀": null };
  const sent = await handrail.submit({
    ...transfer,
    artifacts: [...files, odd],
    checksum: hr.checksum([...files, odd]),
  });
  assert.equal(sent.checksum, "matches");

  const document = { ...transfer, artifacts: files, checksum: hr.checksum(files) };
  const handoff = await handrail.submit(document);
  for (const handed of [handoff, document]) assert.equal((await hr.verifyArtifacts(handed, { root })).length, 2);
  await writeFile(`${root}/a.md`, "changed");
  await writeFile(`${folder}/outside`, "");
  await symlink(`${folder}/outside`, `${root}/link`);
  const others = ["link", "../outside", "gone"].map((path) => ({ path, sha256: hr.sha256("") }));
  const artifacts = [...files, ...others, "b.bin"];
  const { mismatches } = await thrown(hr.ArtifactMismatch, hr.verifyArtifacts({ ...document, artifacts }, { root }));
  assert.match(
    mismatches.join("|"),
    /^The checksum.*\|a.md has changed.*\|link is outside.*outside is outside.*gone is missing.*no SHA/,
  );
});

test("an attached file reaches its receiver, with its checksum checked", async ({ handrail, folder }) => {
  const data = Uint8Array.from({ length: 3_000_000 }, (_, index) => index % 251);
  await writeFile(`${folder}/scan ü.bin`, data);

  const artifacts = [
    await handrail.attach(`${folder}/scan ü.bin`, { summary: "The scan" }),
    await handrail.attach(new Blob(['{"a": 1}'], { type: "application/json" }), { path: "out/rates.json" }),
  ];
  const handoff = await handrail.submit({ ...transfer, artifacts, checksum: hr.checksum(artifacts) });

  assert.deepEqual([handoff.checksum, handoff.document.artifacts], ["matches", artifacts]);
  const [scan, rates] = handoff.document.artifacts;
  assert.deepEqual([scan.path, rates.path], ["scan ü.bin", "out/rates.json"]);
  assert.equal(Buffer.compare(await handrail.download(scan), data), 0);
  assert.equal(Buffer.from(await handrail.download(rates.file)).toString(), '{"a": 1}');
  assert.equal((await handrail.upload(data, { name: "scan ü.bin" })).ref, scan.file);
  await thrown(hr.ArtifactMismatch, handrail.download({ ...rates, sha256: scan.sha256 }));
  await thrown(TypeError, handrail.download({ path: "local.txt" }));
  await writeFile(`${folder}/large`, new Uint8Array(11_000_000));
  assert.equal((await thrown(hr.Refused, handrail.upload(`${folder}/large`))).code, "too_large");
});

test("an action waits out a pause, even one that is set after its approval", async (world) => {
  const { handrail, admin, policy, behind } = world;
  await policy(allow);
  const action = await handrail.submit({ ...refund, kind: "action" });
  const { id } = await admin("POST", "/pauses", { tool: "refund", reason: "Prices are wrong" });
  const paused = await thrown(hr.Paused, handrail.perform(action, never, { timeoutMs: 50 }));
  assert.match(paused.message, /Prices are wrong/);
  assert.deepEqual(await handrail.listPauses(), [paused.pause]);

  const watched = await behind(() => undefined);
  const waiting = begun(watched.handrail.perform(action, () => "Refunded"));
  await eventually(() => watched.seen.some(({ path }) => path.includes("wait=")));
  await admin("DELETE", `/pauses/${id}`);
  assert.equal(await waiting, "Refunded");
  assert.equal(watched.seen.filter(({ path }) => path.includes("wait=")).length, 1);
});
