"""The work that a sign-off shows, and how far a task's phases have come."""

from collections import defaultdict
from typing import Any

from django.db.models import QuerySet

from decisions.cards import approvals
from decisions.models import Review, ReviewKind, ReviewState
from handoffs.models import Handoff, Task
from handrail.pages.cards.artifacts import artifacts_of
from handrail.pages.cards.revisions import SentBack
from handrail.pages.cards.signoff.rounds import changes_since, last_sent_back
from handrail.pages.cards.signoff.work import Work, evidence
from handrail.web.auth import CurrentUser


def context(review: Review, current_user: CurrentUser) -> dict[str, Any]:
    return signoff_card(review)


def signoff_card(review: Review) -> dict[str, Any]:
    assert review.task is not None
    named = review.detail["artifacts"]
    handoffs = review.task.handoffs.filter(pk__in={entry["handoff"] for entry in named})
    rejection = last_sent_back(review)
    sent_back = SentBack.of_signoff(rejection.review if rejection else None)
    shown = {str(handoff.pk): artifacts_of(handoff, sent_back) for handoff in handoffs}
    work = [Work(shown[entry["handoff"]][entry["index"]], entry, f"work-{n}") for n, entry in enumerate(named, 1)]
    since = changes_since(rejection, sent_back, review, work) if rejection else None
    return {
        "work": work,
        "since": since,
        "other_work": [each for each in work if each.change != "changed"],
        **evidence(review.task, review.detail["checks"], work),
        "unmet": [row for row in review.detail["checks"] if row["result"] != "passed"],
        "held": review.task.handoffs.filter(held_by=review.pk).order_by("number"),
    }


def counted_verdicts(review: Review) -> set[int]:
    """The ids of the verdicts that settled it or, while it is open, that count toward it."""
    given = list(review.verdicts.all())
    people = approvals.counted(review) if review.is_open else review.settled_by
    return {each.pk for each in given if each.actor["name"] in people and each.verdict == given[-1].verdict}


def once_held(review: Review) -> QuerySet[Handoff]:
    """Every handoff that waited for it. A handoff's own `held_by` is cleared when it stops waiting."""
    assert review.task is not None
    holds = review.task.events.filter(type="handoff.held")
    ids = [event.handoff_id for event in holds if event.handoff_id and event.data["held_by"] == str(review.pk)]
    return review.task.handoffs.filter(pk__in=ids).order_by("number")


def progress(task: Task) -> list[dict[str, Any]]:
    """Each phase, with the sign-off that ended it or that it waits for, and any that were sent back before."""
    if not task.phases:
        return []
    cards = task.reviews.filter(kind=ReviewKind.SIGNOFF, state__in=(ReviewState.OPEN, ReviewState.SETTLED))
    by_phase, unsigned = defaultdict(list), [phase.name for phase in task.phase_list]
    for card in cards.order_by("seq"):
        if not card.is_erased:
            by_phase[card.detail["phase"]["name"]].append(card)
        elif unsigned:
            # A pruned card has lost its phase's name, but phases are signed off in order.
            is_sent_back = card.verdicts.filter(verdict="reject").exists()
            by_phase[unsigned[0] if is_sent_back else unsigned.pop(0)].append(card)
    return [
        {
            "phase": phase,
            "card": next(reversed(by_phase[phase.name]), None),
            "sent_back": by_phase[phase.name][:-1],
            "done": index < task.phase_index,
            "current": index == task.phase_index,
        }
        for index, phase in enumerate(task.phase_list)
    ]
