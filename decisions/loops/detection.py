"""Decide whether a new handoff is part of a loop, and whether that loop holds it. This makes no query."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace

from decisions.loops import counting
from decisions.loops.hops import REQUESTS, Hops
from handoffs import flags
from handoffs.compare.loops import CAUSES, HOLDING, Loop
from handoffs.models import Handoff, Status


@dataclass(frozen=True)
class Detection:
    loop: Loop | None = None  # the loop that the handoff is part of, or waits behind
    newly_found: Loop | None = None  # set if the task had no loop with this cause before

    @property
    def holds(self) -> bool:
        return self.loop is not None and self.loop.holds


def detect(handoff: Handoff, hops: Hops, *, leaving: Sequence[Handoff]) -> Detection:
    """Count an unsaved handoff. If it is part of a loop, flag it and set its task's `loop`."""
    task, project = handoff.task, handoff.project
    found, known = counting.count(handoff, hops, project.loop_limits, leaving=leaving), task.current_loop
    if known and known.cause == "incomplete" and known.cycle[0] not in task.incomplete_in_a_row:
        task.loop = known = None
    can_be_held = handoff.status == Status.PENDING and handoff.kind in REQUESTS and project.loops_hold
    newly_found = None
    if found:
        found = replace(found, holds=can_be_held and found.cause in HOLDING)
        if known is None or _gravity(found) >= _gravity(known):
            task.loop = asdict(found)
            newly_found = found if known is None or known.cause != found.cause else None
    if known and known.holds and can_be_held and not (found and found.holds):
        # Rewording the request, or asking another agent, must not get round a loop that holds work.
        handoff.add_flag(flags.behind_loop(known))
        return Detection(known, newly_found)
    if found:
        handoff.add_flag(flags.in_loop(found))
    return Detection(found, newly_found)


def _gravity(loop: Loop) -> tuple[bool, int]:
    return loop.holds, -CAUSES.index(loop.cause)
