import { readFile, writeFile } from "node:fs/promises";

import { createMCPClient } from "@ai-sdk/mcp";
import { generateText, isStepCount, streamText, tool } from "ai";
import { finishTask, movedOn, resumed, waitingFor, withHandrail } from "handrail-client/ai-sdk";

import { DECLINED, schemas } from "./stage.mjs";

function settingsOf(stage, bank) {
  const { handrail } = stage;
  const refund = stage.case.mcp
    ? bank.refund
    : tool({
        inputSchema: schemas.refund,
        execute: async (input) => stage.refund(input, DECLINED),
        toModelOutput: ({ output }) => ({ type: output === DECLINED ? "error-text" : "text", value: output }),
      });
  const ship = tool({ inputSchema: schemas.ship, execute: async (input) => stage.ship(input) });
  const look_up_order = tool({
    inputSchema: schemas.look_up_order,
    execute: async (input) => stage.lookUpOrder(input),
  });

  const own = stage.case.bare_subagent
    ? { tools: { refund } }
    : withHandrail(handrail, stage.options("checker", { refund }));
  const checker = { description: "Checks", model: stage.model("checker"), ...own };
  const drafter = { description: "Drafts", model: stage.model("drafter") };
  const both = [
    withHandrail(handrail, stage.options("researcher", { look_up_order, refund, ship }, { checker })),
    withHandrail(handrail, { ...stage.options("researcher", {}, { drafter }), kind: "transfer" }),
  ];
  return {
    model: stage.model("researcher"),
    tools: { ...both[0].tools, ...both[1].tools },
    toolApproval: { ...both[0].toolApproval, ...both[1].toolApproval },
    stopWhen: isStepCount(10),
    abortSignal: stage.signal,
  };
}

export async function play(stage) {
  const { mcp: url } = stage.case;
  const client = url && (await createMCPClient({ transport: { type: "http", url } }));
  try {
    return await converse(stage, settingsOf(stage, await client?.tools()));
  } finally {
    await client?.close();
  }
}

async function converse(stage, settings) {
  const { handrail, case: given } = stage;
  const file = `${stage.folder}/messages.json`;
  let messages = given.mode === "resume" ? JSON.parse(await readFile(file, "utf8")) : [];
  let output;
  const run = async (sent) => {
    const result = await (given.stream ? streamText : generateText)({ ...settings, messages: sent });
    messages = [...sent, ...(await result.responseMessages)];
    output = waitingFor(messages).length ? "paused" : await result.text;
  };
  const send = async (content) =>
    run(await movedOn(handrail, stage.options("researcher"), [...messages, { role: "user", content }]));

  if (given.mode !== "resume") for (const content of given.messages) await send(content);
  else if (given.then) await send(given.then);
  else {
    // A resumed call cannot pause again, so an application resumes once everything has its verdict.
    const handoffs = await Promise.all(waitingFor(messages).map(({ id }) => handrail.getHandoff(id)));
    if (handoffs.some(({ status }) => status === "pending")) return "paused";
    await run(resumed(messages));
  }
  if (given.mode === "pause" || given.save) await writeFile(file, JSON.stringify(messages));
  if (given.finish) await finishTask(handrail, { task: given.task, summary: given.finish });
  return output;
}
