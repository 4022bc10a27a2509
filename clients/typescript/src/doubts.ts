/**
 * Actions that may have happened. With no `operation_key`, the server takes a repeat of a started action as a new
 * request. But a caller that tries again after an error means the same one, and must meet the doubt.
 */

import { canonical } from "./json.ts";
import { fold } from "./names.ts";
import type { Document, Handoff } from "./types.ts";

export class Doubts {
  readonly #actions = new Map<string, Handoff>();

  add(action: Handoff): void {
    if (!action.document.operation_key) this.#actions.set(action.id, action);
  }

  settle(action: Handoff): void {
    this.#actions.delete(action.id);
  }

  /** The id of the action in doubt that this document asks for again. */
  about(document: Document): string | undefined {
    if (document.kind !== "action" || document.observed || document.operation_key) return undefined;
    const fits = (named: string | undefined, known: string) => !named || fold(named) === fold(known);
    const isSame = (action: Handoff) =>
      action.document.tool === document.tool &&
      fits(document.task_ref, action.task_ref) &&
      fits(document.from, action.from) &&
      canonical(action.document.arguments) === canonical(document.arguments);
    return [...this.#actions.values()].find(isSame)?.id;
  }
}
