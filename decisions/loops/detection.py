"""Decide whether a new handoff is part of a loop, and whether that loop holds it. This makes no query."""

from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, replace

from decisions.loops import counting
from decisions.loops.hops import REQUESTS, Hops
from decisions.loops.progress import trail_of
from handoffs import flags
from handoffs.compare.loops import CAUSES, HOLDING, Loop
from handoffs.compare.progress import rounds, stalls
from handoffs.compare.progress.steps import Reading
from handoffs.models import Handoff, Status


@dataclass(frozen=True)
class Detection:
    loop: Loop | None = None  # the loop that the handoff is part of, or waits behind
    newly_found: Loop | None = None  # set if the task had no loop with this cause before
    needs_card: bool = True

    @property
    def holds(self) -> bool:
        return self.loop is not None and self.loop.holds


def detect(
    handoff: Handoff,
    reading: Reading | None,
    hops: Hops,
    *,
    leaving: Sequence[Handoff],
    is_allowed: Callable[[], bool] = lambda: True,
) -> Detection:
    """Count an unsaved handoff. If it is part of a loop, flag it and set its task's `loop`.

    `is_allowed` says whether the policy would let the handoff go ahead with no person seeing it.
    """
    task, project = handoff.task, handoff.project
    found, known = _find(handoff, reading, hops, leaving), task.current_loop
    if known and known.cause == "incomplete" and known.cycle[0] not in task.incomplete_in_a_row:
        task.loop = known = None
    may_wait = handoff.status == Status.PENDING and project.loops_hold
    can_be_held, needs_card = may_wait and handoff.kind in REQUESTS, not (found and found.is_advancing)
    newly_found = None
    if found and found.cause == "calls":
        # A call that goes to a person anyway shows the flag on its own card. One that may be polling gets more tries.
        needs_card = is_allowed()
        found = replace(found, holds=may_wait and needs_card and found.counts.calls >= 2 * project.loop_repeats)
    elif found:
        found = replace(found, holds=can_be_held and found.cause in HOLDING and not found.is_advancing)
    marks_task = found and (found.cause == "unattended" or not found.is_advancing)
    if found and marks_task and (known is None or _gravity(found) >= _gravity(known)):
        task.loop = asdict(found)
        newly_found = found if known is None or known.cause != found.cause else None
    if known and known.holds and known.cause != "calls" and can_be_held and not (found and found.holds):
        # Rewording the request, or asking another agent, must not get round a loop that holds work.
        handoff.add_flag(flags.behind_loop(known))
        return Detection(known, newly_found)
    if found:
        handoff.add_flag(flags.in_loop(found))
    return Detection(found, newly_found, needs_card)


def _find(handoff: Handoff, reading: Reading | None, hops: Hops, leaving: Sequence[Handoff]) -> Loop | None:
    """Return a loop without progress if there is one, or else what the plain counts say."""
    limits, document = handoff.project.loop_limits, handoff.doc
    counts, plain = counting.count(handoff, hops, limits, leaving=leaving)
    if handoff.status == Status.INCOMPLETE:
        return plain
    with trail_of(handoff.task) as trail:
        trail.forget([each.number for each in leaving])
        if reading is None:  # an action
            call = trail.add_call(document, handoff.number, handoff.sender, handoff.occurred_at.timestamp())
            return stalls.loop_of_call(call, handoff.sender, document, limits)
        step = trail.add_step(reading, handoff.number, handoff.sender, handoff.receiver)
    ignores_progress = handoff.project.loops_ignore_progress
    if plain and ignores_progress and plain.cause in HOLDING:
        return plain
    if stuck := stalls.loop_of_step(step, trail, document, counts, limits):
        return counting.with_words(stuck, handoff, hops)
    if plain is None or ignores_progress:
        return plain
    if limits.unattended and counts.unattended >= limits.unattended:
        return replace(counting.long_run(handoff, counts), is_advancing=rounds.is_advancing(trail.steps))
    return replace(plain, is_advancing=True)


def _gravity(loop: Loop) -> tuple[bool, int]:
    return loop.holds, -CAUSES.index(loop.cause)
