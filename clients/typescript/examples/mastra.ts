import { Agent } from "@mastra/core/agent";
import { createTool } from "@mastra/core/tools";
import { Handrail } from "handrail-client";
import { finishTask, withHandrail } from "handrail-client/mastra";
import { z } from "zod";

import { scripted } from "./scripted.ts"; // stands in for a real model

const refund = createTool({
  id: "refund",
  description: "Refunds an order",
  inputSchema: z.object({ order: z.string(), amount: z.number() }),
  execute: async ({ order, amount }) => console.log(`Refunded ${amount} on ${order}`),
});

const writer = new Agent({ id: "writer", name: "Writer", instructions: "Be kind.", model: scripted("We are sorry.") });

const handrail = new Handrail();
const support = new Agent({
  id: "support",
  name: "Support",
  instructions: "Help the customer.",
  model: scripted(
    { tool: "refund", input: { order: "order-123", amount: 500 } },
    { tool: "agent-writer", input: { allowed_next_action: "Draft an apology; do not send it" } },
    "The refund is made and an apology is drafted.",
  ),
  ...withHandrail(handrail, {
    task: "SUP-16",
    agent: "support",
    tools: { refund },
    agents: { writer },
    gate: ["refund", "writer"],
    onPending: ({ url }) => console.log(`Waiting for a person: ${url}`),
  }),
});
console.log((await support.generate("My parcel never came.")).text);
await finishTask(handrail, { task: "SUP-16", summary: "Refunded" });
