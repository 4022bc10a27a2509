"""The wording of a message about a group of reviews. Agents' text is always escaped and put in quotation marks."""

from collections.abc import Callable
from dataclasses import dataclass

from decisions.cards.kinds import CARD_KINDS
from decisions.models import Review
from handoffs.events import NOTICES, Notice
from handoffs.models import Project
from handrail.notifications import audience
from handrail.notifications.escaping import escape_for_message
from handrail.notifications.models import Delivery
from handrail.notifications.transports.outcomes import Needless
from handrail.web.links import path_of, site_url

_QUOTES = str.maketrans("“”", '""')
_CHUNK = 500


@dataclass(frozen=True)
class Item:
    review: Review
    causes: list[str]

    @property
    def notices(self) -> list[Notice]:
        return [NOTICES[cause] for cause in self.causes if cause in NOTICES]

    @property
    def is_escalated(self) -> bool:
        return any(notice.audience == "escalation" for notice in self.notices)

    @property
    def lead(self) -> str:
        notice = max(self.notices, key=lambda notice: notice.rank, default=None)
        if notice is None or (notice.audience == "assignee" and not self.review.assignee_id):
            return ""
        return notice.lead

    def ask(self, length: int) -> str:
        return f"“{escape_for_message(self.review.title, length).translate(_QUOTES)}”"

    @property
    def facts(self) -> str:
        review = self.review
        facts = [
            self.lead,
            CARD_KINDS[review.kind].label
            + (f" on “{escape_for_message(review.task.ref, 40).translate(_QUOTES)}”" if review.task else ""),
            f"expires {review.expires_at:%d %b at %H:%M} UTC" if review.expires_at else "",
        ]
        return " · ".join(filter(None, facts))

    def link(self, project: Project) -> str:
        return site_url() + path_of(self.review, project)


def still_waiting(delivery: Delivery, concerns: Callable[[Review, str], bool] = lambda *_: True) -> list[Item]:
    """Return the delivery's reviews that are still open, the most urgent first."""
    ids, items = list(delivery.reviews), []
    for start in range(0, len(ids), _CHUNK):
        for review in audience.open_reviews(delivery.destination.project).filter(pk__in=ids[start : start + _CHUNK]):
            causes = [cause for cause in delivery.reviews[str(review.pk)] if concerns(review, cause)]
            if causes and not review.is_overdue:
                items.append(Item(review, causes))
    if not items:
        raise Needless("Nothing in it was still waiting.")
    return sorted(
        items,
        key=lambda item: (not item.is_escalated, not item.lead, not item.review.blocks_agent),
    )


def heading(items: list[Item], project: Project) -> str:
    count = "A review waits" if len(items) == 1 else f"{len(items)} reviews wait"
    escalated = sum(item.is_escalated for item in items)
    return f"{count} in {escape_for_message(project.name, 60)}" + (
        f" ({escalated} escalated)" if escalated and items[1:] else ""
    )


def inbox_link() -> str:
    return f"{site_url()}/"
