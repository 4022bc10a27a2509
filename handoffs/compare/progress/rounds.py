"""Count the rounds that went by without progress. A round is all that happens between two requests on one route."""

from collections.abc import Sequence

from handoffs.compare.progress.cues import Tone
from handoffs.compare.progress.gains import RELATED, are_alike
from handoffs.compare.progress.marks import likeness
from handoffs.compare.progress.steps import Gain, Step
from handoffs.document import Kind

RECENT = 10  # a long run is advancing if one of this many handoffs shows a gain


def count(step: Step, earlier: Sequence[Step]) -> None:
    """Carry the counts of earlier requests forward to this one."""
    if not step.is_request:
        return
    on_route = [other for other in earlier if other.route == step.route and other.is_request]
    step.repeats = _repeats(step, on_route, earlier)
    step.idle = _idle(step, on_route[-1], earlier) if on_route else (1, step.number)
    if step.kind == Kind.DELEGATION:
        step.depth = _depth(step, earlier)


def _round(start: Step, step: Step, earlier: Sequence[Step]) -> list[Step]:
    """Return the steps after `start`, up to `step`. Progress that other agents make on their own is left out."""
    agents, found = set(step.route), []
    for other in earlier:
        if other.number > start.number and not agents.isdisjoint(other.route):
            agents.update(filter(None, other.route))
            found.append(other)
    return [*found, step]


def _spans_turns(start: Step, step: Step, earlier: Sequence[Step]) -> bool:
    return step.opens_turn or any(other.opens_turn for other in earlier if other.number > start.number)


def _came_back_undone(steps: Sequence[Step]) -> bool:
    return any(other.gain == Gain.SETBACK for other in steps) and all(other.tone != Tone.DONE for other in steps)


def _repeats(step: Step, on_route: Sequence[Step], earlier: Sequence[Step]) -> tuple[int, int]:
    afresh = (1, step.number)
    same = next((other for other in reversed(on_route) if are_alike(step, other)), None)
    if same is None or (step.is_answer and step.gain >= Gain.UNCLEAR and _answers_fresh_request(step, earlier)):
        return afresh
    since = _round(same, step, earlier)
    # The reply to a new job looked like progress. If the job has to be sent again, it was none.
    was_new = same.is_new_job or same.asks_anew
    telling = [other for other in since if other.has_result or not (was_new and other.replies_to == same.number)]
    if any(other.gain > Gain.UNCLEAR for other in telling):
        return afresh
    if step.is_new_job or any(other.is_followed_by_work for other in (same, *since)):
        return afresh
    if _spans_turns(same, step, earlier):
        # A user may well ask for the same thing twice. It is a loop only if the same thing comes back, too.
        replies = [other for other in since[:-1] if other.sender == step.receiver and other.whole]
        if same is not on_route[-1] or not replies or any(other.tone == Tone.DONE for other in since):
            return afresh
        if replies[-1].is_fresh and same.repeats[0] > 1 and not _came_back_undone(since):
            return afresh
    return same.repeats[0] + 1, same.repeats[1]


def _answers_fresh_request(step: Step, earlier: Sequence[Step]) -> bool:
    return next((other.is_fresh for other in reversed(earlier) if other.route == step.route[::-1]), False)


def _idle(step: Step, before: Step, earlier: Sequence[Step]) -> tuple[int, int]:
    since, (times, first) = _round(before, step, earlier), before.idle
    best = max(other.gain for other in since)
    if _is_refused_as_before(before, since, earlier) and not any(other.has_result for other in since):
        return times + 1, first
    if best == Gain.CLEAR:
        return 1, step.number
    if best == Gain.SOME:
        # Weak evidence takes one round off, so that a chance likeness of words cannot hide a loop.
        return (times - 1, first) if times > 2 else (1, step.number)
    if _came_back_undone(since):
        return times + 1, first
    if _spans_turns(before, step, earlier):
        return 1, step.number
    is_working = best == Gain.UNCLEAR or any(other.is_followed_by_work for other in (before, *since))
    # To delegate often is usual, so a delegation counts only if it asks for much the same as an earlier one.
    is_usual = step.kind == Kind.DELEGATION and (
        step.asks_anew or step.is_new_job or bool(step.swapped) or not step.ask
    )
    return (times, first) if is_working or is_usual else (times + 1, first)


def _is_refused_as_before(request: Step, since: Sequence[Step], earlier: Sequence[Step]) -> bool:
    """Whether the receiver reported the same failure once more, which outweighs what anyone else in the round says."""
    reply = next((other for other in since if other.replies_to == request.number), None)
    if reply is None or reply.gain != Gain.SETBACK or reply.tone > Tone.FAILING or not reply.report:
        return False
    return any(other.report == reply.report and other.number < reply.number for other in earlier)


def chain_to(step: Step, earlier: Sequence[Step]) -> list[Step]:
    """Return the delegations that led to this one and have not been returned, from the top down."""
    chain = [step]
    for other in reversed(earlier):
        is_parent = other.kind == Kind.DELEGATION and other.is_open and other.receiver == chain[0].sender
        if is_parent and other.sender != other.receiver:
            chain.insert(0, other)
    return chain


def _depth(step: Step, earlier: Sequence[Step]) -> tuple[int, int]:
    chain = chain_to(step, earlier)
    if len(chain) == 1 or _spans_turns(chain[-2], step, earlier):
        return 1, step.number
    parent = chain[-2]
    # A return to the sender from another of its delegates is progress at this level.
    if any(other.gain == Gain.CLEAR for other in _round(parent, step, earlier)):
        return 1, step.number
    return parent.depth[0] + (not step.is_new_job), parent.depth[1]


def passes_on_same_job(chain: Sequence[Step]) -> bool:
    step = chain[-1]
    return sum(likeness(step.ask or step.words, other.ask or other.words) >= RELATED for other in chain[:-1]) > 1


def is_advancing(steps: Sequence[Step]) -> bool:
    return any(step.gain > Gain.UNCLEAR for step in steps[-RECENT:])
