"""What the cards of a table would warn of if they were opened. A row with a warning is only ever chosen by hand."""

from collections.abc import Iterator
from typing import Any
from uuid import UUID

from decisions.cards import approvals
from decisions.models import Review
from decisions.policy.rules import Limit
from decisions.policy.totals import evidence, wording
from decisions.task_state import action_keys
from handoffs.document import Kind
from handoffs.flags import label_of
from handoffs.models import Event
from handoffs.text import listed, shorten
from handrail.pages.cards.precedents import Known, precedents_of
from handrail.pages.cards.rounds import previous_round
from handrail.web.auth import CurrentUser


def warnings_of(cards: list[Review], current_user: CurrentUser) -> list[list[str]]:
    comments = Event.objects.filter(task__in={card.task_id for card in cards}, type="comment.added")
    commented, known = set(comments.values_list("review_id", flat=True)), Known()
    related = action_keys.with_matches([card.handoff_id for card in cards if card.handoff_id])
    # An edit's arguments are not indexed until it is approved.
    known_for = {card.pk: known for card in cards if card.handoff_id in related or card.edit}
    return [list(_warnings(card, current_user, commented, known_for.get(card.pk))) for card in cards]


def _warnings(
    card: Review, current_user: CurrentUser, commented: set[UUID | None], known: Known | None
) -> Iterator[str]:
    handoff = card.handoff
    assert handoff is not None
    if pause := approvals.pause_obstacle(card):
        yield pause.message
    if approvals.is_barred(card, current_user.person.username):
        yield "It was asked on your behalf, so someone else must approve it."
    yield from (f"{label_of(flag)}. {shorten(flag['message'], 240)}" for flag in handoff.warnings)
    yield from (sentence for total in card.detail.get("totals", ()) if (sentence := _with_others(total)))
    if earlier := previous_round(handoff):
        yield f"An earlier version was rejected: {shorten(earlier.outcome['reason'], 160)}"
    if known is not None:
        alerts = precedents_of(handoff, card.edit, last_round=earlier, known=known).get("alerts", ())
        yield from (alert.text for alert in alerts if alert.tone)
    if handoff.kind == Kind.ACTION:
        if any(check["result"] == "not_performed" for check in handoff.document.get("checks", ())):
            yield "Something was not checked."
        places = handoff.obligations.found_in
        if beside := [name for name, place in places.items() if place not in ("arguments", "document")]:
            yield f"The tool will not get {listed(beside)}."
    if card.edit:
        yield "A reviewer has edited it. This is the edited version."
    if card.pk in commented:
        yield "Its card has a comment."
    if card.assignee and card.assignee != current_user.person:
        yield f"It is assigned to {card.assignee.username}."


def _with_others(total: dict[str, Any]) -> str:
    """A row shows its own amount, but not the requests that it adds up with."""
    if (others := total["requests"] - 1) < 1:
        return ""
    what = wording.subject(Limit.model_validate(total))
    return (
        f"With {others:,} other request{'s' * (others > 1)}, the {what} is {wording.extent(*evidence.bounds(total))}."
    )
