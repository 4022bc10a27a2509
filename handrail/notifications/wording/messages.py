"""The wording of a message about a group of reviews. Agents' text is always escaped and put in quotation marks."""

from collections.abc import Callable
from dataclasses import dataclass

from decisions.cards.kinds import CARD_KINDS
from decisions.models import Review
from handoffs.events import NOTICES, Notice
from handoffs.models import Project
from handrail.notifications import audience
from handrail.notifications.models import FLOOD_STARTED, Delivery
from handrail.notifications.transports.outcomes import Needless
from handrail.notifications.wording.escaping import escape_for_message
from handrail.web.links import flood_path, path_of, site_url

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


@dataclass(frozen=True)
class Flood(Item):
    """All the cards of one agent's flood. Its `review` is the card that started the flood."""

    agent: str
    size: int

    @property
    def lead(self) -> str:
        return "A flood"

    def ask(self, length: int) -> str:
        return f"“{escape_for_message(self.agent, 60).translate(_QUOTES)}” has {self.size:,} cards waiting"

    @property
    def facts(self) -> str:
        return "A flood. You can pause the agent and reject them all. Its further cards send no message."

    def link(self, project: Project) -> str:
        return site_url() + flood_path(project, self.review.agent)


def _floods(delivery: Delivery, concerns: Callable[[Review, str], bool]) -> list[Item]:
    project = delivery.destination.project
    first_cards = project.reviews.filter(
        pk__in=[pk for pk, causes in delivery.reviews.items() if FLOOD_STARTED in causes]
    )
    lasting = {
        card.agent: card for card in first_cards if card.agent in project.floods and concerns(card, FLOOD_STARTED)
    }
    waiting = audience.open_reviews(project)
    return [
        Flood(card, [FLOOD_STARTED], project.floods[agent], waiting.filter(agent=agent).count())
        for agent, card in lasting.items()
    ]


def still_waiting(delivery: Delivery, concerns: Callable[[Review, str], bool] = lambda *_: True) -> list[Item]:
    """Return the delivery's floods that still last and its other reviews that are still open, the most urgent first."""
    ids, items = list(delivery.reviews), _floods(delivery, concerns)
    flooding = {flood.review.agent for flood in items}
    for start in range(0, len(ids), _CHUNK):
        for review in audience.open_reviews(delivery.destination.project).filter(pk__in=ids[start : start + _CHUNK]):
            said = (FLOOD_STARTED, "review.opened") if review.agent in flooding else (FLOOD_STARTED,)
            causes = [each for each in delivery.reviews[str(review.pk)] if each not in said and concerns(review, each)]
            if causes and not review.is_overdue:
                items.append(Item(review, causes))
    if not items:
        raise Needless("Nothing in it was still waiting.")
    return sorted(
        items,
        key=lambda item: (not item.is_escalated, not item.lead, not item.review.blocks_agent),
    )


def heading(items: list[Item], project: Project) -> str:
    size = sum(item.size if isinstance(item, Flood) else 1 for item in items)
    count = "A review waits" if size == 1 else f"{size:,} reviews wait"
    escalated = sum(item.is_escalated for item in items)
    return f"{count} in {escape_for_message(project.name, 60)}" + (
        f" ({escalated} escalated)" if escalated and items[1:] else ""
    )


def inbox_link() -> str:
    return f"{site_url()}/"
