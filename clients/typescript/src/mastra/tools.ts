/** An agent's tools, and the agents that it can hand work to, behind Handrail. */

import type { Agent, ToolsInput } from "@mastra/core/agent";
import type { InputProcessor } from "@mastra/core/processors";
import { createTool } from "@mastra/core/tools";

import { type Call, turnOf } from "../adapters/calls.ts";
import { fitEdit } from "../adapters/edits.ts";
import { withdrawUnused } from "../adapters/ending.ts";
import type { Form } from "../adapters/forms.ts";
import { Gate } from "../adapters/gate.ts";
import { type GatedTools, handingDown, markGated, markObserved } from "../adapters/subagents.ts";
import type { Handrail } from "../client.ts";
import type { Document, Handoff } from "../types.ts";
import { waits } from "../waiting.ts";
import { type AnyTool, type Context, type Options, SENDER, ToolCalls, taskOf, waitedFor } from "./calls.ts";
import { receive } from "./receivers.ts";
import { mappingWithNote, resultWithNote, runParsed } from "./running.ts";
import { parserOf, unchecked, unparsed } from "./schemas.ts";
import { refuseOpenSubagents, refusePausingStep } from "./setups.ts";

export interface ToolsOptions extends Options {
  tools?: Record<string, AnyTool>;
  /** Each becomes the tool `agent-NAME`, as Mastra's own subagents do. */
  agents?: Record<string, Agent<any, any, any, any>>;
}

/** The payload with which a run is suspended. */
export interface Waiting {
  handoff: string;
  url: string;
}

const WAITING: Form = {
  type: "object",
  properties: { handoff: { type: "string" }, url: { type: "string" } },
  required: ["handoff", "url"],
};

/** Settings to spread into an `Agent`. */
export function withHandrail(
  handrail: Handrail,
  options: ToolsOptions,
): { tools: () => Promise<ToolsInput>; inputProcessors: InputProcessor[] } {
  const { tools, gate, gated } = connect(handrail, options);
  // Mastra calls this for each new message, and not when it resumes a run.
  const processInput: InputProcessor["processInput"] = async ({ agent, messages, messageList, requestContext }) => {
    if (agent && gate.pauses) refusePausingStep(agent);
    if (agent) await handingDown(gated, () => refuseOpenSubagents(agent, requestContext));
    const memoryThread = messages.at(-1)?.threadId;
    const threadId = options.threadId ?? memoryThread;
    const task = threadId && taskOf(options, { requestContext, threadId: memoryThread });
    // Runs with no thread are not one conversation, and a receiver's prompt is no message from the user.
    if (task && !requestContext?.get(SENDER)) {
      const turn = options.turnId ?? turnOf(messageList.get.all.db());
      const isEarlier = ({ document }: Handoff) => document.run?.turn_id !== turn;
      await withdrawUnused(handrail, { ...options, task, threadId, isEarlier });
    }
    return messageList;
  };
  return { tools, inputProcessors: [{ id: `handrail-${options.agent}`, processInput }] };
}

/** The value of an agent's `tools`. It is a function, so that each run gets the contracts as they are then. */
export function handrailTools(handrail: Handrail, options: ToolsOptions): () => Promise<ToolsInput> {
  return connect(handrail, options).tools;
}

function connect(handrail: Handrail, options: ToolsOptions) {
  const { tools = {}, agents = {} } = options;
  const gate = new Gate(handrail, options, [...Object.keys(tools), ...Object.keys(agents)]);
  // Without one, Mastra runs a step's calls side by side, and cannot resume a run in which two have suspended.
  const suspendSchema = options.pause ? unchecked(WAITING) : undefined;

  /** Resume data is never read: only Handrail says what may go ahead. */
  const whenDecided = async (call: Call, document: Document, context: Context, go: (sent: Handoff) => unknown) => {
    const sent = await gate.submit(call, document, waitedFor(context));
    if (!waits(sent) || !gate.pauses) return go(sent);
    return context.agent?.suspend({ handoff: sent.id, url: sent.url } satisfies Waiting);
  };

  const gatedTool = (gate: Gate, calls: ToolCalls, name: string, tool: AnyTool) => {
    const parse = parserOf(tool);
    const execute = async (written: unknown, context: Context) => {
      const call = calls.add(name, parse(written), context);
      return whenDecided(call, gate.action(call), context, async (sent) => {
        const { result, note } = await gate.perform(isUnparsed(sent, call) ? { ...call, input: null } : call, sent, {
          run: (input) => runParsed(name, tool, input, context),
          fit: async (approved) => (isUnparsed(sent, call) ? parse(approved) : fitEdit(parse, written, approved)),
          toModelOutput: tool.toModelOutput,
        });
        return resultWithNote(tool, result, note);
      });
    };
    const inputSchema = tool.inputSchema && unparsed(tool.inputSchema);
    const changes = { inputSchema, outputSchema: undefined, suspendSchema, toModelOutput: mappingWithNote(tool) };
    return markGated(createTool({ ...tool, ...changes, execute } as never) as AnyTool);
  };

  const observedTool = (calls: ToolCalls, name: string, tool: AnyTool): AnyTool => {
    const execute = (input: unknown, context: Context) => {
      try {
        const call = calls.add(name, input, context);
        gate.observe(call, gate.action(call));
      } catch (error) {
        context.mastra?.getLogger()?.warn(`Handrail was not told of ${name}.`, { error });
      }
      return tool.execute?.(input, context);
    };
    if (!tool.execute) return tool;
    return markObserved(Object.assign(Object.create(Object.getPrototypeOf(tool)), tool, { execute }), tool);
  };

  const gated: GatedTools = {
    tools: Object.fromEntries(Object.entries(tools).filter(([name]) => gate.holds(name))),
    wrap: (agent, name, tool) =>
      gatedTool(gate.as(agent), new ToolCalls(gate.as(agent), options), name, gateable(name, tool)),
  };
  for (const [name, tool] of Object.entries(gated.tools)) gateable(name, tool);

  const route = async (calls: ToolCalls, name: string, agent: Agent) => {
    const tool = createTool({
      id: `agent-${name}`,
      description: agent.getDescription() || `Hand work to ${name}`,
      inputSchema: unchecked(await gate.form(name)),
      suspendSchema: gate.holds(name) ? suspendSchema : undefined,
      execute: async (input: unknown, context: Context) => {
        const call = calls.add(name, input, context);
        const go = (sent: Handoff | null) =>
          gate.handOver(call, sent, (work) => handingDown(gated, () => receive(agent, work, call, context)));
        return gate.holds(name) ? whenDecided(call, gate.route(call), context, go) : go(null);
      },
    });
    return [tool.id, tool] as const;
  };

  const toolsForOneRun = async (): Promise<ToolsInput> => {
    const calls = new ToolCalls(gate, options);
    const own = Object.entries(tools).map(([name, tool]) => [
      name,
      gate.holds(name) ? gatedTool(gate, calls, name, tool) : observedTool(calls, name, tool),
    ]);
    const routes = await Promise.all(Object.entries(agents).map(([name, agent]) => route(calls, name, agent)));
    return Object.fromEntries([...own, ...routes]);
  };
  return { tools: toolsForOneRun, gate, gated };
}

function gateable(name: string, tool: AnyTool): AnyTool {
  if (!tool.execute) throw new TypeError(`“${name}” has no \`execute\`, so it cannot be gated.`);
  if (tool.suspendSchema || tool.resumeSchema) {
    throw new TypeError(`“${name}” suspends, so it cannot be gated: an action runs from start to end, once.`);
  }
  return tool;
}

/** Release 0.1.0 sent no `step`, and its cards hold a call's input before parsing. Its paused runs can still resume. */
function isUnparsed({ document: { run } }: Handoff, call: Call): boolean {
  return run?.framework === "mastra" && !run.fields?.step && run.fields?.call_id === call.run.call_id;
}
