"""Compares each review, and the verdicts on it, with their events."""

from itertools import zip_longest

from decisions import seals
from decisions.audit.verify.rows import Break, Groups, Row, Scope, comparing, paired, read, unlogged
from decisions.models import Review, ReviewState, Verdict
from handoffs.events import types_that_verify

_COLUMNS = (
    "id seq kind state task_id handoff_id title why detail digest role needs required allows_self_approval edit "
    "expires_at settled_by opened_at closed_at closing"
)
_SHOWING = types_that_verify("card")
_CLOSING = types_that_verify("card_closing")
_VERDICTS = types_that_verify("verdict")
_NOT_DETAIL = ("kind", "digest", "verdict", "reason", "settles")


def check(scope: Scope) -> None:
    rows = read(scope.of(Review).order_by("id"), _COLUMNS, ref="task__ref", decision="decision__number")
    events = scope.events("review_id", type__in=[*_SHOWING, *_CLOSING, *_VERDICTS])
    given = scope.of(Verdict, through="review__").order_by("review_id", "id")
    verdicts = Groups(read(given, "id review_id person_id actor verdict digest reason detail at"), _review_of)
    for row, own in paired(rows, events, "review_id", lambda event: f"Review {event.review_id}"):
        name = f"{row.id}{f' (of {row.ref})' if row.ref else ''}"
        if not own:
            raise unlogged(f"Review {name}")
        _check_review(f"Review {name}", row, own)
        for verdict, event in zip_longest(verdicts.take(row.id), [e for e in own if e.type in _VERDICTS]):
            _check_verdict(name, verdict, event)


def _review_of(verdict: Row) -> object:
    return verdict.review_id


def _check_review(subject: str, row: Row, events: list[Row]) -> None:
    first, last = events[0], events[-1]
    with comparing(subject) as same:
        shown = [event for event in events if event.type in _SHOWING][-1]
        same(
            first,
            place=((row.seq, row.task_id, row.handoff_id), (first.seq, first.task_id, first.handoff_id)),
            kind=(row.kind, first.data["kind"]),
            time=(row.opened_at, first.at),
        )
        same(shown, digest=(row.digest, shown.data["digest"]), title=(row.title, shown.data["title"]))
        if "seal" in shown.data:
            same(shown, **{"edit, detail or need of approvals": (seals.of_card(row), shown.data["seal"])})
            same(first, proposal=(f"D-{row.decision}" if row.decision else None, first.data.get("ref")))
        if last.type in _CLOSING:
            same(
                last,
                state=(row.state, last.type.removeprefix("review.")),
                closing=((row.closing, row.closed_at), (last.data["closing"], last.at)),
                list_of_who_settled_it=(row.settled_by, last.data.get("settled_by", row.settled_by)),
            )
        else:
            same(last, state=((row.state, row.settled_by), (ReviewState.OPEN, [])))


def _check_verdict(review: str, row: Row | None, event: Row | None) -> None:
    if row is None:
        assert event is not None
        raise Break(f"A verdict on review {review} was deleted: event {event.seq} records it.")
    subject = f"Verdict {row.id} on review {review}"
    if event is None:
        raise unlogged(subject)
    with comparing(subject) as same:
        logged = event.data
        same(
            event,
            person=([row.person_id, row.actor], [event.actor["person_id"], event.actor]),
            verdict=(row.verdict, logged["verdict"]),
            reason=(row.reason, logged["reason"]),
            digest=(row.digest, logged["digest"]),
            edit_or_answer=(row.detail, {name: value for name, value in logged.items() if name not in _NOT_DETAIL}),
            time=(row.at, event.at),
        )
