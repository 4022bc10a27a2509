"""Say which loop, if any, the latest step or call of a trail is part of."""

import json
from dataclasses import replace

from handoffs.compare.loops import Counts, Limits, Loop, cycle
from handoffs.compare.progress import rounds
from handoffs.compare.progress.calls import Call
from handoffs.compare.progress.steps import Step
from handoffs.compare.progress.trail import Trail
from handoffs.document import Document, Kind
from handoffs.text import shorten

REWORDED_CHAIN = 3  # how much deeper a chain may go if its job is not recognisably the same


def loop_of_step(step: Step, trail: Trail, document: Document, counts: Counts, limits: Limits) -> Loop | None:
    """`counts` are the plain counts. The loop carries them, with the count that made it in place of its own."""
    earlier = trail.steps[:-1]
    asked = shorten(document.allowed_next_action or document.headline())
    if limits.repeats and step.whole and step.repeats[0] >= limits.repeats:
        counts = replace(counts, repeats=step.repeats[0])
        return Loop("repeats", counts, _agents(trail, step.repeats[1]), step.repeats[1], step.number, quote=asked)
    if not limits.transfers:
        return None
    if step.idle[0] >= limits.transfers:
        is_stale = step.report and any(other.report == step.report for other in earlier)
        return Loop(
            "transfers" if step.kind == Kind.TRANSFER else "delegations",
            replace(counts, transfers=step.idle[0]),
            _agents(trail, step.idle[1]),
            step.idle[1],
            step.number,
            quote=shorten(document.summary or document.reason) if is_stale else "",
            is_stuck=True,
        )
    if step.depth[0] >= limits.transfers:
        chain = [other for other in rounds.chain_to(step, earlier) if other.number >= step.depth[1]]
        is_same_job = rounds.passes_on_same_job(chain)
        if is_same_job or step.depth[0] >= limits.transfers + REWORDED_CHAIN:
            agents = [chain[0].sender, *(other.receiver for other in chain)]
            counts = replace(counts, depth=step.depth[0])
            return Loop("depth", counts, agents, step.depth[1], step.number, quote=asked if is_same_job else "")
    return None


def _agents(trail: Trail, first: int) -> list[str]:
    return cycle([step.route for step in trail.steps if step.number >= first and step.kind != Kind.NOTE])


def loop_of_call(call: Call, sender: str, document: Document, limits: Limits) -> Loop | None:
    """It is usual to retry a call that failed, so failures get twice as many tries."""
    if not limits.repeats or call.times < limits.repeats * (2 if call.has_failed else 1):
        return None
    words = [shorten(json.dumps(document.arguments, ensure_ascii=False), 240)] if document.arguments else []
    counts = Counts(calls=call.times)
    return Loop("calls", counts, [sender], call.first, call.number, words=words, quote=shorten(document.tool))
