// What the conformance cases do not reach in the AI SDK. None of it depends on streaming.
import assert from "node:assert/strict";

import { convertToModelMessages, generateText, isStepCount, tool } from "ai";
import { finishTask, movedOn, resumed, withHandrail } from "handrail-client/ai-sdk";
import { z } from "zod";

import { scripted } from "../examples/scripted.ts";
import { callsOf, contextOf, draft, pauseAsFirstRelease, refund, summary, toldTo } from "./adapters.mjs";
import { begun, test } from "./world.mjs";

const user = (content) => ({ role: "user", content });

function support(handrail, { amount = z.number(), ...more } = {}) {
  const ran = [];
  const execute = async (input) => (ran.push(input.amount), `Refunded ${input.amount}`);
  const tools = { refund: tool({ inputSchema: z.object({ amount }), execute }) };
  const options = { task: "SUP-1", agent: "support", tools, gate: true, pause: true, ...more };
  const run = async (messages, script, settings = withHandrail(handrail, options)) => {
    const model = scripted(...script);
    const result = await generateText({ model, messages, stopWhen: isStepCount(5), ...settings });
    return { model, saved: JSON.parse(JSON.stringify([...messages, ...result.responseMessages])) };
  };
  return { ran, tools, options, run };
}

test("a number that the schema read from text can be edited, in place and after a pause", async (world) => {
  for (const pause of [false, true]) {
    const { ran, run } = support(world.handrail, { amount: z.string().transform(Number), pause });
    const running = begun(run([user(`Pause: ${pause}`)], [{ tool: "refund", input: { amount: "8" } }, "Done"]));
    assert.deepEqual((await world.handrail.getHandoff((await world.card()).handoff)).document.arguments, { amount: 8 });
    await world.judge("approve", { edit: { arguments: { amount: 6 } } });
    const { saved } = await running;
    if (pause) await run(resumed(saved), ["Done"]);
    assert.deepEqual(ran, [6]);
  }
});

test("a run that release 0.1.0 paused is resumed twice, and runs its tool once", async (world) => {
  const { ran, tools, run } = support(world.handrail);
  const pause = async (input, { toolCallId }) => {
    const { id, url } = await pauseAsFirstRelease(world, "ai-sdk", toolCallId, input);
    return { type: "user-approval", reason: `Handoff ${id} waits for a person in Handrail: ${url}` };
  };
  const { saved } = await run([user("Help")], [refund], { tools, toolApproval: { refund: pause } });
  await world.judge("approve");

  for (const _ of ["first", "second"])
    assert.match(toldTo((await run(resumed(saved), ["Done"])).model), /Refunded 500/);

  assert.deepEqual([ran, summary(await world.handrail.listHandoffs())], [[500], ["action approved"]]);
});

test("saved messages cannot use the approval of another tool or task", async (world) => {
  const { ran, run } = support(world.handrail, { timeoutMs: 50 });
  const { saved } = await run([user("Help")], [refund]);
  const own = (await world.card()).handoff;
  await world.policy({ when: { kind: "action" }, then: "allow" });
  for (const [task_ref, name] of [
    ["SUP-1", "quote"],
    ["SUP-2", "refund"],
  ]) {
    const other = await world.handrail.handOff({
      kind: "action",
      task_ref,
      from: "support",
      tool: name,
      arguments: { amount: 9 },
    });

    const { model } = await run(resumed(JSON.parse(JSON.stringify(saved).replaceAll(own, other.id))), ["Done"]);

    assert.match(toldTo(model), /still waits for a person/);
  }
  assert.deepEqual(ran, []);
});

test("a new message withdraws its own conversation's card, even when the chat UI has dropped the call", async (world) => {
  const { handrail } = world;
  for (const threadId of [undefined, "thread-1"]) {
    const task = `SUP-${threadId}`;
    const { options, run } = support(handrail, { task, threadId });
    await run([user("Help")], [refund]);
    await support(handrail, { task, threadId: threadId && "thread-2" }).run(
      [user("Other")],
      [{ ...refund, input: { amount: 1 } }],
    );
    const said = (text) => ({ role: "user", parts: [{ type: "text", text }] });
    const call = {
      type: "tool-refund",
      toolCallId: "call-1",
      state: "approval-requested",
      input: refund.input,
      approval: { id: "a" },
    };
    const statuses = async () => (await handrail.listHandoffs({ task })).map(({ status }) => status);

    await movedOn(handrail, options, await convertToModelMessages([said("Help")]));
    assert.deepEqual(await statuses(), ["pending", "pending"]);
    await movedOn(
      handrail,
      options,
      await convertToModelMessages([said("Help"), { role: "assistant", parts: [call] }, said("Stop")]),
    );
    assert.deepEqual(await statuses(), ["withdrawn", "pending"]);
  }
});

test("after a new message, an unused approval is withdrawn, and the model hears what did happen", async (world) => {
  const { options, run, ran } = support(world.handrail);
  const tellAfter = async (saved, handrail = world.handrail) =>
    toldTo((await run(await movedOn(handrail, options, [...saved, user("Stop")]), ["Done"])).model);
  const unused = (await run([user("Help")], [refund])).saved;
  await world.judge("approve");

  const down = await world.behind(() => "request");
  assert.match(await tellAfter(unused, down.handrail), /new message before this ran/);
  assert.match(await tellAfter(unused), /new message before this ran/);
  assert.deepEqual([ran, summary(await world.handrail.listHandoffs())], [[], ["action withdrawn"]]);

  const used = (await run([user("Help again")], [refund])).saved;
  await world.judge("approve");
  const { saved } = await run(resumed(used), ["Done"]);
  const history = [...used, ...saved.slice(used.length + 1), user("Thanks")];
  assert.deepEqual(await movedOn(world.handrail, options, history), history);
  assert.match(await tellAfter(used), /This was done.*Refunded 500/);
});

test("a gated tool is gated two agents down, under another name", async (world) => {
  const { ran, tools, options, run } = support(world.handrail);
  const model = scripted({ ...refund, tool: "pay_back" }, "Refused");
  const clerk = { description: "Pays", model, tools: { pay_back: tools.refund } };
  const own = withHandrail(world.handrail, { task: "SUP-1", agent: "drafter", agents: { clerk }, gate: [] });
  const drafter = { description: "Drafts", model: scripted({ ...draft(), tool: "clerk" }, "Drafted"), ...own };
  const settings = withHandrail(world.handrail, { ...options, agents: { drafter } });

  const running = begun(run([user("Help")], [draft(), "Done"], settings));
  const { from, document } = await world.handrail.getHandoff((await world.card()).handoff);
  await world.judge("reject", { reason: "Paid already" });
  await running;

  assert.deepEqual([from, document.tool, ran, callsOf(model).length], ["clerk", "refund", [], 2]);
});

test("finishing a conversation that made no calls is no error", async ({ handrail }) => {
  assert.equal(await finishTask(handrail, { task: "SUP-1" }), undefined);
});

test("a card shows what was said and found, and a replay with a newer account finds the same card", async (world) => {
  const { ran, run } = support(world.handrail);
  const call = (toolCallId) => ({ type: "tool-call", toolCallId, toolName: "look_up", input: {} });
  const result = (toolCallId, output) => ({ type: "tool-result", toolCallId, toolName: "look_up", output });
  const photo = { type: "file", mediaType: "image/png", data: "aGVsbG8=" };
  const chat = (said) => [
    user([{ type: "text", text: "It broke" }, photo]),
    {
      role: "assistant",
      content: [{ type: "reasoning", text: "Private" }, { type: "text", text: said }, call("a"), call("b")],
    },
    {
      role: "tool",
      content: [
        result("a", { type: "json", value: { paid: 640 } }),
        result("b", { type: "error-text", value: "Down" }),
      ],
    },
  ];

  await run(chat("Let me look"), [refund]);
  const { saved } = await run(chat("One moment"), [refund]);
  await world.judge("approve");
  await run(resumed(saved), ["Done"]);

  assert.deepEqual(ran, [500]);
  assert.deepEqual((await world.handrail.listHandoffs()).map(contextOf), [
    [
      "user: It broke\n[attachment]",
      "assistant support: Let me look",
      'tool look_up: {"paid":640}',
      "tool look_up: Down",
    ],
  ]);
});

test("a conversation that is not to be sent is not sent by a receiver either", async (world) => {
  await world.policy({ when: { kind: "action" }, then: "allow" });
  const { tools, options } = support(world.handrail);
  const own = withHandrail(world.handrail, { ...options, agent: "drafter", tools });
  const agents = { drafter: { description: "Drafts", model: scripted(refund, "The draft"), ...own } };

  await support(world.handrail, { agents, context: false }).run([user("My address is private")], [draft(), "Done"]);

  const handoffs = await world.handrail.listHandoffs();
  assert.deepEqual(handoffs.map(contextOf), [[], ["assistant support: Draft and send"], []]);
});
