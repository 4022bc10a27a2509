"""Keep a task's loop counts. These functions make no query: they change only the task that they are given."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from decisions.loops.hops import HOPS, REQUESTS, Hops
from decisions.loops.progress import trail_of
from handoffs.compare import loops
from handoffs.compare.loops import Counts, Limits, Loop
from handoffs.document import Kind
from handoffs.models import Handoff, Status, Task


def count(handoff: Handoff, hops: Hops, limits: Limits, *, leaving: Sequence[Handoff]) -> tuple[Counts, Loop | None]:
    """Count an unsaved handoff, which replaces those in `leaving`. Return the plain counts, and any loop they make."""
    task = handoff.task
    if handoff.status == Status.INCOMPLETE:
        return Counts(), _count_incomplete(handoff, limits)
    if not handoff.observed:
        task.incomplete_in_a_row.pop(handoff.sender, None)
    if handoff.kind not in HOPS:
        return Counts(), None
    task.unattended += 1
    hops = hops.without([each.number for each in leaving], after=task.loop_counts_after)
    alike = loops.alike(handoff.vocabulary, [row.vocabulary for row in hops.on_route])
    repeats = [row.number for row, same in zip(hops.on_route, alike, strict=True) if same]
    counts = Counts(
        repeats=len(repeats) + 1 if handoff.kind in REQUESTS and handoff.vocabulary else 0,
        transfers=len(hops.transfers) + 1 if handoff.kind == Kind.TRANSFER else 0,
        # The task's own count drops later, when `discount` is called for each of them.
        unattended=task.unattended - sum(_is_unattended(each, task) for each in leaving),
    )
    cause = loops.cause_of(counts, limits)
    if cause is None:
        return counts, None
    if cause == "unattended":
        return counts, long_run(handoff, counts)
    first = min(repeats if cause == "repeats" else hops.transfers)
    routes = [(hop.sender, hop.receiver) for hop in hops.recent if hop.number >= first]
    agents = loops.cycle([*routes, (handoff.sender, handoff.receiver)])
    return counts, with_words(Loop(cause, counts, agents, first, handoff.number), handoff, hops)


def long_run(handoff: Handoff, counts: Counts) -> Loop:
    agents = [agent for agent in (handoff.sender, handoff.receiver) if agent]
    return Loop("unattended", counts, agents, handoff.task.attended_after + 1, handoff.number)


def with_words(loop: Loop, handoff: Handoff, hops: Hops) -> Loop:
    """Add the headlines that keep coming back."""
    headlines = [*(hop.headline for hop in hops.recent if hop.number >= loop.first), handoff.headline]
    recurring = [text for text, times in Counter(filter(None, headlines)).most_common(3) if times > 1]
    return replace(
        loop, words=list(dict.fromkeys([handoff.headline, *recurring])) if loop.cause == "repeats" else recurring
    )


def _count_incomplete(handoff: Handoff, limits: Limits) -> Loop | None:
    streaks = handoff.task.incomplete_in_a_row
    first, length = streaks.get(handoff.sender, (handoff.number, 0))
    streaks[handoff.sender] = [first, length + 1]
    counts = Counts(incomplete=length + 1)
    if cause := loops.cause_of(counts, limits):
        words = [problem["message"] for problem in handoff.problems[:3]]
        return Loop(cause, counts, [handoff.sender], first, handoff.number, words=words)
    return None


def discount(handoff: Handoff) -> None:
    """Stop counting a handoff that is being superseded or withdrawn."""
    handoff.task.unattended -= _is_unattended(handoff, handoff.task)
    with trail_of(handoff.task) as trail:
        trail.forget([handoff.number])


def _is_unattended(handoff: Handoff, task: Task) -> bool:
    return handoff.kind in HOPS and handoff.number > task.attended_after


def reset_unattended(task: Task) -> None:
    """Start the count of unattended handoffs again, because a person has decided something on this task."""
    task.unattended, task.attended_after = 0, task.handoff_count
    if task.loop and task.loop["cause"] == "unattended":
        task.loop = None


def reset_counts(task: Task) -> None:
    reset_unattended(task)
    task.loop, task.loop_counts_after, task.incomplete_in_a_row = None, task.handoff_count, {}
    task.trail = {}


def start_turn(task: Task) -> None:
    """Start the plain counts again. The trail stays, since agents can bounce a task in every turn of a user's."""
    with trail_of(task) as trail:
        reset_counts(task)
        trail.start_turn()
