/** An agent's tools, and the agents that it can hand work to, behind Handrail. */

import { type JSONSchema7, type ModelMessage, type Tool, type ToolApprovalStatus, type ToolSet, jsonSchema } from "ai";

import { type Call, shortDigest, turnOf } from "../adapters/calls.ts";
import { turnsIn } from "../adapters/conversation.ts";
import { Gate, type GateOptions } from "../adapters/gate.ts";
import { type GatedTools, handingDown, markObserved } from "../adapters/subagents.ts";
import type { Handrail } from "../client.ts";
import { messageOf } from "../errors.ts";
import type { Document } from "../types.ts";
import { approved, waits } from "../waiting.ts";
import { handoffIn, partsOf, reasonToWait, resumption } from "./pausing.ts";
import { type Receiver, receive } from "./receivers.ts";
import { type CallOf, type Invocation, gatedTool } from "./tools.ts";

export interface Options<Tools, Agents> extends GateOptions {
  task: string;
  tools?: Tools;
  /** Each becomes a tool of the same name. */
  agents?: Agents;
  traceId?: string;
}

type Approval = (input: unknown, invocation: Invocation) => Promise<ToolApprovalStatus>;

export interface Settings<Tools, Agents> {
  tools: Tools & { [Name in keyof Agents]: Tool<Document, string> };
  toolApproval: Record<string, Approval>;
}

/** Settings to spread into `generateText`, `streamText` or a `ToolLoopAgent`. */
export function withHandrail<Tools extends ToolSet = {}, Agents extends Record<string, Receiver> = {}>(
  handrail: Handrail,
  options: Options<Tools, Agents>,
): Settings<Tools, Agents> {
  const given: ToolSet = options.tools ?? {};
  const agents: Record<string, Receiver> = options.agents ?? {};
  if (!options.task?.trim()) throw new TypeError("Name the `task` that this run belongs to.");
  const gate = new Gate(handrail, options, [...Object.keys(given), ...Object.keys(agents)]);
  const tools: ToolSet = {};
  const toolApproval: Record<string, Approval> = {};

  const callsBy =
    (agent: string): CallOf =>
    (name, input, { toolCallId, messages, abortSignal }) => {
      const step = stepOf(resumption(messages, toolCallId)?.before ?? messages);
      const run = gate.run({ framework: "ai-sdk", call_id: toolCallId, step, trace_id: options.traceId }, messages);
      const conversation = gate.conversation(() => turnsIn(messages, agent));
      return { task: options.task, name, input, run, reply: replyTo(messages), conversation, signal: abortSignal };
    };
  const callOf = callsBy(options.agent);
  const submit = (call: Call, document: Document, { messages, toolCallId }: Invocation) =>
    gate.submit(call, document, handoffIn(resumption(messages, toolCallId)?.request)?.id);

  // This only pauses. `execute` asks Handrail again, so no approval response can let a call through.
  const pauseFor = (name: string, describe: (call: Call) => Document) => {
    if (!options.pause || !gate.holds(name)) return;
    toolApproval[name] = async (input, invocation) => {
      if (!gate.pauses) return "not-applicable";
      const call = callOf(name, input, invocation);
      try {
        const handoff = await submit(call, describe(call), invocation);
        if (waits(handoff)) return { type: "user-approval", reason: reasonToWait(handoff) };
        if (!handoff.operation) approved(handoff);
        return "not-applicable";
      } catch (error) {
        return { type: "denied", reason: messageOf(error) };
      }
    };
  };

  const observedTool = (name: string, tool: Tool): Tool => {
    const execute: Tool["execute"] = (input, invocation) => {
      const call = callOf(name, input, invocation);
      gate.observe(call, gate.action(call));
      return tool.execute?.(input, invocation);
    };
    return tool.execute ? markObserved({ ...tool, execute } as Tool, tool) : tool;
  };

  for (const [name, tool] of Object.entries(given as Record<string, Tool>)) {
    tools[name] = gate.holds(name) ? gatedTool(gate, callOf, name, tool) : observedTool(name, tool);
    pauseFor(name, (call) => gate.action(call));
  }

  const gated: GatedTools = {
    tools: Object.fromEntries(Object.entries(given).filter(([name]) => gate.holds(name))),
    wrap: (agent, name, tool) => gatedTool(gate.as(agent), callsBy(agent), name, tool),
  };
  for (const [name, receiver] of Object.entries(agents)) {
    tools[name] = {
      description: receiver.description,
      // Handrail checks the form, not the SDK, so that an incomplete one is on the timeline.
      inputSchema: jsonSchema(() => gate.form(name) as Promise<JSONSchema7>),
      execute: async (input: unknown, invocation: Invocation) => {
        const call = callOf(name, input, invocation);
        const sent = gate.holds(name) ? await submit(call, gate.route(call), invocation) : null;
        return gate.handOver(call, sent, (work) =>
          handingDown(gated, () => receive(name, receiver, work, call.signal)),
        );
      },
    };
    pauseFor(name, (call) => gate.route(call));
  }
  return { tools: tools as Settings<Tools, Agents>["tools"], toolApproval };
}

/** Where in its conversation a reply to these messages comes. It is the same in any process. */
function stepOf(messages: readonly ModelMessage[]): string {
  const calls = partsOf(messages).flatMap((part) => (part.type === "tool-call" ? [part.toolCallId] : []));
  return shortDigest([turnOf(messages), calls]);
}

// The SDK gives one array of messages to all the calls of a reply, and a new one to those of the next.
const replies = new WeakMap<object, string>();

function replyTo(messages: readonly ModelMessage[]): string {
  if (!replies.has(messages)) replies.set(messages, crypto.randomUUID());
  return replies.get(messages)!;
}
