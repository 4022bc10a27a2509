// What a framework's `play(stage)` is given: the case, a client, the scripted models, the tools' bodies and schemas.
import { appendFileSync } from "node:fs";

import { Handrail } from "handrail-client";
import { z } from "zod";

import { answering } from "../../examples/scripted.ts";

export const DECLINED = "The card was declined";
export const schemas = {
  look_up_order: z.object({ order: z.string() }),
  refund: z.object({ order: z.string(), amount: z.int() }),
  ship: z.object({
    item: z.string(),
    count: z.coerce.number().transform((dozens) => dozens * 12),
    speed: z.string().default("standard"),
  }),
};

export class Stage {
  #record;

  constructor({ case: given, variables, folder, record }, signal) {
    this.#record = record;
    this.case = given;
    this.folder = folder;
    this.signal = signal;
    const retryMs = given.impatient ? 50 : undefined;
    this.handrail = new Handrail({ url: variables.HANDRAIL_URL, key: variables.HANDRAIL_KEY, retryMs });
  }

  note(event, details) {
    appendFileSync(this.#record, `${JSON.stringify({ event, ...details })}\n`);
  }

  /** The adapter's options for an agent that has these tools, and can hand work to these agents. */
  options(agent, tools = {}, agents = {}) {
    const { task, gated, mode, context, operation_keys: templates = {} } = this.case;
    const keyFrom = (template) => (input) => template.replace(/\{(\w+)\}/g, (_, name) => input[name]);
    const keys = Object.entries(templates).filter(([name]) => name in tools);
    const operationKeys = Object.fromEntries(keys.map(([name, template]) => [name, keyFrom(template)]));
    const gate = gated ? Object.keys({ ...tools, ...agents }).filter((name) => name !== "look_up_order") : [];
    return { task, agent, tools, agents, operationKeys, gate, context, pause: mode !== "wait" };
  }

  /** The model of this agent. `prefix` is what the framework puts before an agent's name to name its tool. */
  model(agent, prefix = "") {
    const steps = [...(this.case.script[agent] ?? [])];
    const callOf = (step, index) => {
      const id = this.case.call_ids === "reused" ? `call-${index}` : undefined;
      if (step.hand_off) return { id, tool: prefix + step.hand_off, input: step.fields };
      if (step.delegate) return { id, tool: prefix + step.delegate, input: { allowed_next_action: step.request } };
      return { id, tool: step.call, input: step.arguments };
    };
    return answering(({ prompt, tools = [] }) => {
      const system = prompt.filter(({ role }) => role === "system").map(({ content }) => content);
      const parts = prompt.filter(({ role }) => role !== "system").flatMap(({ content }) => content);
      this.note("model", {
        agent,
        system: system.join("\n"),
        messages: parts.map((part) => part.text ?? JSON.stringify(part.output ?? part)),
        tools: Object.fromEntries(tools.map(({ name, inputSchema }) => [name, inputSchema])),
      });
      const step = steps.shift() ?? { say: `${agent} is done` };
      return step.say ?? (step.together ?? [step]).map(callOf);
    });
  }

  lookUpOrder({ order }) {
    return `${order}: one kettle, paid 640 by card`;
  }

  /** The body of `refund`. `declined` is an error result in the framework's own form. */
  refund(input, declined) {
    this.note("refund", { arguments: input });
    if (this.case.tool_fails === "raises") throw new Error("The bank hung up");
    return this.case.tool_fails === "returns" ? declined : `Refunded ${input.amount} on ${input.order}`;
  }

  ship(input) {
    this.note("ship", { arguments: input });
    return "Shipped";
  }
}
