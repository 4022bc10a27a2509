"""Compares each proposal and decision with its events."""

from decisions.audit.verify.rows import Break, Row, Scope, comparing, read, unlogged
from decisions.models import Decision
from handoffs.events import types_that_verify

_COLUMNS = (
    "number task_id text rule options status proposed_by proposed_at decided_by decided_at option reason link "
    "ended_by ended_at end_reason"
)


def check(scope: Scope) -> None:
    """To save memory, keep only the numbers of each decision's events, and read the events when they are needed."""
    seqs_by_ref: dict[str, list[int]] = {}
    for event in scope.events(type__in=types_that_verify("decision")):
        seqs_by_ref.setdefault(event.data["ref"], []).append(event.seq)
    decisions = scope.of(Decision).order_by("number")
    for row in read(decisions, _COLUMNS, replaces="replaces__number", resolver="resolver__username"):
        ref = f"D-{row.number}"
        if ref not in seqs_by_ref:
            raise unlogged(f"Decision {ref}")
        _check_decision(ref, row, list(scope.events(seq__in=seqs_by_ref.pop(ref))))
    for ref, seqs in seqs_by_ref.items():
        raise Break(f"Decision {ref} was deleted: event {seqs[0]} records it.")


def _check_decision(ref: str, row: Row, events: list[Row]) -> None:
    first, last, logged = events[0], events[-1], events[0].data
    decided = next((event for event in events if event.type in ("decision.approved", "decision.rejected")), None)
    ended = last if last not in (first, decided) else None
    with comparing(f"Decision {ref}") as same:
        same(
            first,
            text=(row.text, logged["text"]),
            scope=((row.task_id, row.rule), (first.task_id, logged["rule"])),
            list_of_options=(row.options, logged["options"]),
            resolver=(row.resolver, logged["resolver"]),
            predecessor=(f"D-{row.replaces}" if row.replaces else None, logged["replaces"]),
            proposer=((row.proposed_by, row.proposed_at), (first.actor, first.at)),
        )
        same(
            last,
            status=(row.status, last.type.removeprefix("decision.")),
            chosen_option=(Decision(text=row.text, option=row.option).wording, last.data["text"]),
            ending=(
                (row.ended_by, row.ended_at, row.end_reason),
                (ended.actor, ended.at, ended.data["reason"]) if ended else (None, None, ""),
            ),
        )
        same(
            decided or last,
            decider=((row.decided_by, row.decided_at), (decided.actor, decided.at) if decided else (None, None)),
            reason=((row.reason, row.link), (decided.data["reason"], decided.data["link"]) if decided else ("", "")),
        )
