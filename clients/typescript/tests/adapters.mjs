// What both adapters must do. `framework.run` plays a script as the agent `support`; see ai-sdk.mjs.
import assert from "node:assert/strict";

import { begun, eventually, test } from "./world.mjs";

export const refund = { tool: "refund", input: { amount: 500 }, id: "call-1" };
export const draft = (fields, id) => ({
  tool: "drafter",
  input: { allowed_next_action: "Draft and send", ...fields },
  id,
});
export const reviewed = { when: { kind: "delegation" }, then: "review" };
export const contract = {
  applies_to: { kind: "delegation", from: "Sup*", to: "draft[e-f]?" },
  fields: { jurisdiction: { type: "constraint", description: "Whose law governs" } },
};

export const callsOf = (model) => [...model.doGenerateCalls, ...model.doStreamCalls];
/** What the model was told of its tool calls, before its latest answer. */
export const toldTo = (model) =>
  JSON.stringify(
    callsOf(model)
      .at(-1)
      .prompt.filter(({ role }) => role === "tool"),
  );
export const summary = (handoffs) => handoffs.map(({ kind, status }) => `${kind} ${status}`);

export const contextOf = ({ document }) =>
  (document.run.context ?? []).map(({ role, name, text }) => `${[role, name].filter(Boolean).join(" ")}: ${text}`);
export const terms = { path: "terms.md", content: "# Terms\nPay in 90 days." };
export const comments = [{ artifact: "terms.md", line: 2, text: "We agreed on 30." }];
/** As it is inside JSON. */
export const COMMENT = /A reviewer commented on terms\.md, line 2:\\n> Pay in 90 days\.\\nWe agreed on 30\./;

export async function addRule({ handrail, judge }) {
  await handrail.propose("Never promise a date", { rule: true });
  await judge("approve");
}

export function describe(framework) {
  const run = (world, script, options) => begun(framework.run({ ...world, script, options }));

  test("an incomplete handoff is repaired, held until approved, and briefed", async (world) => {
    const { admin, card, judge, handrail } = world;
    await addRule(world);
    await world.policy(reviewed);
    await admin("PUT", "/contracts/drafting", contract);
    await admin("PUT", "/contracts/other", {
      applies_to: { kind: "delegation", to: "x" },
      fields: { no: { type: "fact" } },
    });
    const seen = {};
    const running = run({ ...world, seen }, [draft({}, "a"), draft({ jurisdiction: "Sweden" }, "b"), "Done"]);
    await card();
    assert.match(toldTo(seen.sender), /incomplete.*jurisdiction/);
    assert.deepEqual(callsOf(seen.receiver), []);
    await judge("approve", { edit: { allowed_next_action: "Draft only" } });
    assert.equal((await running).text, "Done");

    const form = callsOf(seen.sender)[0].tools.find(({ name }) => name.endsWith("drafter")).inputSchema;
    assert.deepEqual(form.required, ["allowed_next_action", "jurisdiction"]);
    assert.equal(form.properties.jurisdiction.description, "Whose law governs");
    const [{ prompt }] = callsOf(seen.receiver);
    assert.match(prompt[0].content, /Never promise a date.*Sweden/s);
    assert.match(JSON.stringify(prompt), /Never promise a date.*You draft/);
    assert.equal(prompt.at(-1).content[0].text, "Draft only");
    assert.doesNotMatch(JSON.stringify(prompt), /Draft and send/);
    assert.match(toldTo(seen.sender), /The draft/);
    const handoffs = await handrail.listHandoffs();
    assert.deepEqual(summary(handoffs), ["delegation incomplete", "delegation approved", "return approved"]);
    const { run: ids } = handoffs[1].document;
    assert.deepEqual(
      [ids.framework, ids.thread_id, ids.call_id ?? ids.fields.call_id],
      [framework.name, "thread-1", "b"],
    );
  });

  test("nothing runs after a rejection, and the sender is told why", async (world) => {
    await world.policy(reviewed);
    const posing = { observed: true, Kind: "note", taskId: "OTHER", to: "nobody" };
    const running = run(world, [draft(posing), refund, "Done"]);
    assert.equal((await world.judge("reject", { reason: "Wrong customer" })).task_ref, "SUP-1");
    await world.judge("reject", { reason: "Too much" });
    const { sender, receiver, ran } = await running;
    assert.deepEqual([callsOf(receiver), ran], [[], []]);
    assert.match(toldTo(sender), /rejected.*Wrong customer.*rejected.*Too much/);
  });

  test("nothing runs with the server down", async (world) => {
    const { handrail } = await world.behind(() => "request", { retryMs: 50 });
    for (const pause of [false, true]) {
      const { sender, receiver, ran } = await run({ ...world, handrail }, [draft(), refund, "Done"], { pause });
      assert.deepEqual([callsOf(receiver), ran], [[], []]);
      assert.match(toldTo(sender), /could not be reached.*could not be reached/);
    }
  });

  test("the receiver does not run without its briefing", async (world) => {
    const { handrail } = await world.behind(({ path }) => path.includes("briefing") && "request", { retryMs: 50 });
    const { sender, receiver } = await run({ ...world, handrail }, [draft(), "Done"]);
    assert.deepEqual(callsOf(receiver), []);
    assert.match(toldTo(sender), /could not be reached/);
  });

  test("an edit that the tool cannot take frees its operation key", async (world) => {
    const running = run(world, [refund, { ...refund, id: "call-2" }, "Done"], {
      operationKeys: { refund: () => "one" },
    });
    await world.judge("approve", { edit: { arguments: { amount: "fifty" } } });
    await world.judge("approve");
    const { sender, ran } = await running;
    assert.deepEqual(ran, [500]);
    assert.match(toldTo(sender), /did not run.*Refunded 500/);
    assert.deepEqual(summary(await world.handrail.listHandoffs()), ["action withdrawn", "action approved"]);
  });

  test("two identical calls that wait in place each run", async (world) => {
    const running = run(world, [[refund, { ...refund, id: "call-2" }], "Done"]);
    await eventually(async () => (await world.handrail.listHandoffs()).length === 2);
    await world.judge("approve");
    await world.judge("approve");
    assert.deepEqual((await running).ran, [500, 500]);
  });

  test("two identical delegations in one reply are two requests", async (world) => {
    await world.policy(reviewed);
    const running = run({ ...world, receiverScript: ["One draft", "Another"] }, [[draft(), draft()], "Done"]);
    await eventually(async () => (await world.handrail.listHandoffs()).length === 2);
    await world.judge("reject", { reason: "Once is enough" });
    await world.judge("approve");
    const { sender, receiver } = await running;
    assert.equal(callsOf(receiver).length, 1);
    assert.match(toldTo(sender), /Once is enough/);
    assert.match(toldTo(sender), /One draft/);
  });

  test("a call id that is used three times in a turn makes three requests", async (world) => {
    await world.policy({ when: { kind: "action" }, then: "allow" });
    assert.deepEqual((await run(world, [refund, refund, refund, "Done"])).ran, [500, 500, 500]);
  });

  test("a tool that throws is not run again when the model tries again", async (world) => {
    await world.policy({ when: { kind: "action" }, then: "allow" });
    const broken = { tool: "refund", input: { amount: 13 } };
    const { sender, ran } = await run(world, [broken, broken, "Done"]);
    assert.deepEqual(ran, [13]);
    assert.match(toldTo(sender), /The bank timed out.*may have happened.*may have happened/);
    assert.equal((await world.card()).kind, "operation");
  });

  test("what is not gated is observed, and never held", async (world) => {
    let isDown = true;
    const { handrail } = await world.behind(() => isDown && "request");
    const { ran, receiver } = await run({ ...world, handrail }, [refund, draft(), "Done"], { gate: [] });
    assert.deepEqual([ran, callsOf(receiver).length], [[500], 1]);
    isDown = false;
    await handrail.flush();
    const handoffs = await handrail.listHandoffs();
    assert.deepEqual(summary(handoffs), ["action recorded", "delegation recorded", "return recorded"]);
    assert.equal(handoffs[2].closes, handoffs[1].id);
  });

  test("a turn is one message from the user, also inside a receiver", async (world) => {
    await world.policy({ when: { kind: "action" }, then: "allow" });
    for (const prompt of ["First", "Second"]) {
      await run({ ...world, prompt, receiverScript: [{ ...refund, id: prompt }, "The draft"] }, [draft(), "Done"]);
    }
    const handoffs = await world.handrail.listHandoffs();
    assert.deepEqual(handoffs.map((each) => each.from).slice(0, 3), ["support", "drafter", "drafter"]);
    const turns = handoffs.map(({ document }) => document.run.turn_id);
    assert.deepEqual(
      turns,
      [...new Set(turns)].flatMap((turn) => [turn, turn, turn]),
    );
    assert.equal(turns.length, 6);
  });

  test("a receiver's card has the user's words, and both agents are given the comments of an approval", async (world) => {
    await world.policy(reviewed, { when: { kind: "action" }, then: "allow" });
    const receiverScript = [{ tool: "refund", input: { amount: 7 } }, { tool: "refund", input: { amount: 8 } }, "Done"];
    const script = [refund, draft({ artifacts: [terms] }), "Done"];
    const running = run({ ...world, prompt: "My kettle broke", receiverScript }, script);
    await world.judge("approve", { comments });
    const { sender, receiver } = await running;

    const prompt = callsOf(receiver)[0].prompt.at(-1).content[0].text;
    assert.match(JSON.stringify(prompt), COMMENT);
    assert.match(toldTo(sender), COMMENT);
    const all = [
      "user: My kettle broke",
      "tool refund: Refunded 500",
      `assistant support: ${prompt}`,
      "tool refund: Refunded 7",
    ];
    const handoffs = await world.handrail.listHandoffs();
    assert.deepEqual(
      handoffs.map(contextOf),
      [1, 2, 3, 4, 0].map((count) => all.slice(0, count)),
    );
    assert.equal(handoffs.at(-1).document.summary, "Done");
  });

  test("a transfer gives the task to the receiver", async (world) => {
    const running = run(world, [draft({ sources: ["a.pdf"] }), "Done"], { kind: "transfer" });
    await world.judge("approve");
    assert.equal(callsOf((await running).receiver).length, 1);
    assert.equal((await world.handrail.getTask("SUP-1")).owner, "drafter");
  });

  test("a misspelt gate or too large a context is refused", async (world) => {
    await assert.rejects(run(world, [], { gate: ["refnud"] }), /no tool or agent “refnud”/);
    await assert.rejects(run(world, [], { context: 50_000 }), /`context` must be .* up to 32,000/);
  });

  test("a paused handoff is resumed by its verdict alone, and its receiver runs once", async (world) => {
    await world.policy(reviewed);
    const resume = async ({ saved }, options) =>
      run({ ...world, saved: await saved() }, ["Done"], { pause: true, ...options });
    const refused = await run(world, [draft()], { pause: true });
    assert.deepEqual(callsOf((await resume(refused, { timeoutMs: 50 })).receiver), []);
    await world.judge("reject", { reason: "Wrong customer" });
    const { sender, receiver } = await resume(refused);
    assert.deepEqual(callsOf(receiver), []);
    assert.match(toldTo(sender), /Wrong customer/);

    const paused = await run(world, [draft({ summary: "For the right customer" })], { pause: true });
    await world.judge("approve");
    const twice = [await resume(paused), await resume(paused)];
    assert.deepEqual(
      twice.map(({ receiver }) => callsOf(receiver).length),
      [1, 0],
    );
    for (const { sender } of twice) assert.match(toldTo(sender), /The draft/);
  });
}

/** The action that release 0.1.0 sent before it paused a run. It has no `step`. */
export function pauseAsFirstRelease({ handrail }, framework, call_id, input) {
  const document = { kind: "action", task_ref: "SUP-1", from: "support", tool: "refund", arguments: input };
  return handrail.submit({ ...document, run: { framework, call_id, turn_id: "first" } });
}
