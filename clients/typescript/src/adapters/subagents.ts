/** A gated tool stays gated in a subagent that was given the same tool without the adapter. */

import { AsyncLocalStorage } from "node:async_hooks";

type Tools = Record<string, any>;

/** The gated tools of one agent, as the developer wrote them. */
export interface GatedTools {
  tools: Tools;
  /** Gate `tool`, under this name, for the calls of another agent. */
  wrap(agent: string, name: string, tool: any): unknown;
}

/** The gated tools of each agent that has handed work down to the one that is running now. */
const callers = new AsyncLocalStorage<GatedTools[]>();

// By `execute`, which outlives the copies that frameworks and developers make of a tool.
const gating = new WeakSet<object>();
const observing = new WeakMap<object, unknown>();

export function markGated<Tool extends { execute?: object }>(wrapper: Tool): Tool {
  gating.add(wrapper.execute!);
  return wrapper;
}

export function markObserved<Tool extends { execute?: object }>(wrapper: Tool, original: unknown): Tool {
  observing.set(wrapper.execute!, original);
  return wrapper;
}

/** Run a receiver, to which the gated tools of this agent and its callers apply. */
export function handingDown<Result>(own: GatedTools, receive: () => Result): Result {
  return callers.run([own, ...(callers.getStore() ?? [])], receive);
}

/** Gated versions of the tools with which `agent` would otherwise get past a caller's gate, by its names for them. */
export function replacementsFor(agent: string, tools: Tools): Tools {
  const found = Object.entries(tools).flatMap(([key, given]) => {
    if (!given?.execute || gating.has(given.execute)) return [];
    const tool: any = observing.get(given.execute) ?? given;
    for (const caller of callers.getStore() ?? []) {
      const names = Object.keys(caller.tools);
      const name = names.includes(key) ? key : names.find((name) => caller.tools[name].execute === tool.execute);
      if (name) return [[key, caller.wrap(agent, name, tool)]];
    }
    return [];
  });
  return Object.fromEntries(found);
}
