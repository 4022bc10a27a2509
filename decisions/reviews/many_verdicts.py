"""Give many verdicts under one lock and with one commit. Each is judged alone, and a refusal undoes only its own."""

from collections.abc import Sequence
from typing import NamedTuple
from uuid import UUID

from decisions.models import Review, ReviewKind
from decisions.reviews.verdicts import VerdictInput, give_verdict
from handoffs.actors import Actor
from handoffs.db.transaction import project_transaction, separate_write
from handoffs.errors import Invalid, NotFound, Refused
from handoffs.models import Project, Role
from handoffs.projects.roles import require_person

MOST_VERDICTS = 500


class Item(NamedTuple):
    review_id: UUID
    judgement: VerdictInput


def give_verdicts(project: Project, items: Sequence[Item | Refused], *, by: Actor) -> list[Review | Refused]:
    """Return, for each item, its card after the verdict or the reason why it was refused.

    An item that the caller could not read is passed as its refusal, so that the results keep their places.
    """
    with project_transaction(project.pk) as log:
        role = require_person(log.project, by, Role.REVIEWER, "give a verdict")
        if len(items) > MOST_VERDICTS:
            message = f"Send at most {MOST_VERDICTS} verdicts at once, not {len(items):,}. Nothing was decided."
            raise Invalid("too_many_verdicts", message, field="items")
        named = [item.review_id for item in items if isinstance(item, Item)]
        # `give_verdict` reads each card when its turn comes, since an earlier verdict may have changed it.
        cards = {card.pk: card for card in Review.objects.filter(pk__in=named).only("project", "task", "kind")}
        untouched = log.project.tasks.in_bulk({card.task_id for card in cards.values() if card.task_id})
        judged: set[UUID] = set()

        def judge(item: Item) -> Review | Refused:
            card = cards.get(item.review_id)
            if card is None or card.project_id != project.pk:
                return NotFound("There is no review with this id in this project.")
            if card.pk in judged:
                message = "An earlier item names the same review, so this one was not used."
                return Invalid("repeated_review", message, field="review")
            judged.add(card.pk)
            if card.kind != ReviewKind.HANDOFF:
                untouched.clear()  # Its verdict may reach other tasks, as a new decision does.
            try:
                with separate_write(log) as own:
                    if card.task_id in untouched:
                        own.adopt(untouched.pop(card.task_id))
                    return give_verdict(card, item.judgement, by=by, role=role)
            except Refused as refusal:
                return refusal

        return [judge(item) if isinstance(item, Item) else item for item in items]
