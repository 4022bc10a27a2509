"""Judge what one handoff adds to those before it."""

from collections.abc import Sequence

from handoffs.compare.loops import NEARLY_THE_SAME
from handoffs.compare.progress.cues import Tone
from handoffs.compare.progress.marks import likeness, mark, unseen
from handoffs.compare.progress.steps import Gain, Step
from handoffs.document import Kind

RELATED = 0.5  # the share of words at which two texts are about the same thing


def are_alike(first: Step, second: Step) -> bool:
    if first.whole == second.whole:
        return bool(first.whole)
    # A long summary that is the same each time must not make different jobs look alike.
    is_nearly_same = likeness(first.words, second.words) >= NEARLY_THE_SAME
    return is_nearly_same and (first.ask == second.ask or likeness(first.ask, second.ask) >= RELATED)


def judge(step: Step, claims: Sequence[Sequence[str]], earlier: Sequence[Step]) -> None:
    """Fill in what the step shows, and close the request that it follows from."""
    on_route = [other for other in earlier if other.route == step.route and other.kind == step.kind]
    step.is_fresh = bool(step.whole) and not any(are_alike(step, other) for other in on_route)
    step.asks_anew = bool(step.ask) and all(likeness(step.ask, other.ask) < RELATED for other in on_route)
    request = _request_to(step, earlier)
    if request:
        request.is_open, step.replies_to = False, request.number
        step.is_answer = request.sender == step.receiver and (step.kind == Kind.RETURN or not request.is_answer)
    step.is_open = step.is_request
    step.is_new_job = step.is_request and _is_new_job(step, on_route, earlier)
    step.has_result = _has_new_result(step, claims, earlier)
    if step.has_result:
        step.gain = Gain.CLEAR
    elif request:
        step.gain = _gain_of_reply(request, step, earlier)
    elif step.is_new_job:
        step.gain = Gain.SOME


def _request_to(step: Step, earlier: Sequence[Step]) -> Step | None:
    """Find the request that the sender is acting on. A delegation is part of the work on it, and does not end it."""
    if step.kind not in (Kind.RETURN, Kind.TRANSFER):
        return None
    kind = Kind.DELEGATION if step.kind == Kind.RETURN else Kind.TRANSFER
    waiting = [other for other in earlier if other.is_open and other.kind == kind and other.receiver == step.sender]
    named = [other for other in waiting if len(unseen(other.subjects, step.names)) < len(other.subjects.split())]
    return (named or waiting)[-1] if waiting else None


def _has_new_result(step: Step, claims: Sequence[Sequence[str]], earlier: Sequence[Step]) -> bool:
    if unseen(step.outputs, " ".join(other.outputs for other in earlier)):
        return True
    if step.tone <= Tone.FAILING and _repeats_report(step, earlier):
        return False  # Whatever it has done, it is stuck where it was.
    known = " ".join(other.claims for other in earlier)
    for claim in claims:
        # Only what is remembered can count, or the end of a long list would be new every time.
        kept = [word for word in claim if mark(word) in step.claims]
        new = [word for word in kept if mark(word) not in known]
        if new and (len(new) >= RELATED * len(kept) or any(word.startswith("#") for word in new)):
            return True
    return False


def _repeats_report(step: Step, earlier: Sequence[Step]) -> bool:
    return bool(step.report) and any(other.report == step.report for other in earlier)


def _reports_anew(step: Step, earlier: Sequence[Step]) -> bool:
    return step.is_fresh and bool(step.report) and not _repeats_report(step, earlier)


def _is_new_job(step: Step, on_route: Sequence[Step], earlier: Sequence[Step]) -> bool:
    names = " ".join(other.names for other in earlier)
    if not on_route:
        return bool(unseen(step.subjects, names))
    before = on_route[-1]
    step.swapped = _swapped(before, step)
    if unseen(step.subjects, names):
        return True
    is_calm = step.tone > Tone.FAILING and step.ask_tone != Tone.AGAIN
    if is_calm and unseen(step.names, names) and likeness(step.words, before.words) >= NEARLY_THE_SAME:
        return True  # It is the same form, filled in for another item.
    if step.swapped and before.swapped and len(unseen(before.swapped, step.words)) == len(before.swapped.split()):
        return is_calm and bool(unseen(step.swapped, " ".join(other.words for other in on_route)))
    is_revision = step.ask == before.ask and likeness(step.words, before.words) >= RELATED
    is_new_draft = bool(step.draft) and all(step.draft != other.draft for other in earlier)
    # A short text that is all covering note is a draft only if it makes no excuse.
    return is_revision and is_new_draft and (step.tone > Tone.NEGATIVE or len(step.words.split()) > 24)


def _swapped(before: Step, step: Step) -> str:
    """Return the few words that replace others in an otherwise equal request. The first word is often just manners."""
    added, removed = unseen(step.words, before.words), unseen(before.words, step.words)
    is_swap = 0 < len(added) <= 3 and 0 < len(removed) <= 3 and step.words[:5] == before.words[:5]
    return " ".join(added) if is_swap else ""


def _gain_of_reply(request: Step, reply: Step, earlier: Sequence[Step]) -> Gain:
    if not reply.whole:
        return Gain.SOME if request.is_new_job else Gain.NONE
    if reply.kind == Kind.TRANSFER and reply.words and reply.words == request.words:
        return Gain.SETBACK  # The job is passed on as it came.
    before = [other for other in earlier if other.number < request.number]
    is_stale = _repeats_report(reply, earlier) or not reply.is_fresh
    if request.is_new_job:
        new_names = unseen(request.names, " ".join(other.names for other in before))
        is_named = any(name in reply.names for name in new_names)
        is_stuck = reply.tone <= Tone.FAILING and (is_stale or not _is_critique(request, new_names))
        if (is_named and reply.tone != Tone.AGAIN) or not is_stuck:
            return Gain.CLEAR
    if request.is_answer and request.gain >= Gain.UNCLEAR and reply.asks_anew and reply.tone != Tone.AGAIN:
        return Gain.NONE  # This is the next job, whose words may well describe a failure.
    if reply.tone <= Tone.FAILING:
        return Gain.SETBACK
    if reply.kind == Kind.RETURN and _reports_another_item(reply, earlier):
        return Gain.CLEAR
    return _gain_in_words(request, reply, before, is_stale=is_stale)


def _is_critique(request: Step, new_names: Sequence[str]) -> bool:
    """Whether the request brought a draft, to which "still too long" is a useful answer."""
    return bool(request.draft) and not any(name in request.subjects for name in new_names)


def _reports_another_item(reply: Step, earlier: Sequence[Step]) -> bool:
    """A worker that is told each time to take the next item says which one it took."""
    if reply.tone == Tone.NEGATIVE or not unseen(reply.subjects, " ".join(other.names for other in earlier)):
        return False
    return reply.tone == Tone.DONE or any(
        other.opening == reply.opening and other.route == reply.route for other in earlier
    )


def _gain_in_words(request: Step, reply: Step, before: Sequence[Step], *, is_stale: bool) -> Gain:
    """Judge an exchange in which neither side names anything new."""
    is_excuse = Tone.AGAIN in (request.ask_tone, request.tone) or (request.is_answer and request.tone < Tone.NEUTRAL)
    new_words = unseen(request.words, " ".join(other.words for other in before))
    is_different = request.asks_anew or bool(request.swapped and new_words) or _reports_anew(request, before)
    if reply.tone == Tone.DONE:
        if is_stale and (is_excuse or not is_different):
            return Gain.UNCLEAR
        # "My part is done" can also be a way to push the job back.
        return Gain.SOME if reply.report and reply.asks_anew else Gain.CLEAR
    if is_excuse:
        return Gain.SETBACK
    if _repeats_report(request, before) and _repeats_report(reply, before) and reply.is_fresh:
        return Gain.SETBACK  # The two reword what they ask, and what they report stays as it was.
    if request.asks_anew and reply.report and not is_stale and reply.ask and not reply.asks_anew:
        # One side hands out different jobs, and the other only reports.
        return Gain.SOME if reply.tone == Tone.NEUTRAL else Gain.UNCLEAR
    # In a first exchange every word is new, so it means nothing that the reply shares some.
    has_history = any(other.route == request.route for other in before)
    if has_history and is_different and not is_stale and any(word in reply.words for word in new_words):
        return Gain.SOME if reply.report and reply.tone == Tone.NEUTRAL else Gain.UNCLEAR
    if reply.tone == Tone.NEGATIVE or reply.ask_tone < Tone.NEUTRAL:
        return Gain.NONE if reply.kind == Kind.TRANSFER or not is_stale else Gain.SETBACK
    is_acknowledged = is_different and not reply.is_fresh and request.tone >= Tone.NEUTRAL
    return Gain.UNCLEAR if is_acknowledged else Gain.NONE
