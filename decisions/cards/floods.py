"""Notice when one agent has a flood of cards open, and refuse new cards past the limit.

The project's row counts its open cards, so a project with few of them makes no query for either.
"""

from functools import cache

from django.conf import settings

from decisions.cards.placing import asker_of
from decisions.models import Review, ReviewState
from handoffs.actors import SYSTEM
from handoffs.db import compiled_queries
from handoffs.db.compiled_queries import CompiledQuery, Param
from handoffs.db.transaction import UnitOfWork
from handoffs.errors import Conflict
from handoffs.models import Project
from handoffs.text import fold

# A flood ends well below where it starts, so that a count which hovers around either is announced only once.
STARTS_AT = 250
ENDS_BELOW = 50


@cache
def _nth_open_card(n: int) -> CompiledQuery[Review]:
    cards = Review.objects.filter(project=Param("project"), agent=Param("agent"), state=ReviewState.OPEN)
    return CompiledQuery(lambda: cards.values_list("seq")[n - 1 : n])


def _has_open(project: Project, agent: str, at_least: int) -> bool:
    return bool(_nth_open_card(at_least).values(project=project, agent=agent))


def refuse_if_full(project: Project, agent: str) -> None:
    """Refuse a request that would open one card too many. The project's limit is twice an agent's."""
    limit = settings.OPEN_CARD_LIMIT
    if not limit or project.open_cards < limit:
        return
    cards = project.reviews.filter(state=ReviewState.OPEN)
    if cards.filter(agent=fold(agent)).count() >= limit:
        who = agent
    elif project.open_cards >= 2 * limit:
        who, limit = "This project", 2 * limit
    else:
        return
    raise Conflict(
        "too_many_open_cards",
        f"{who} has reached the limit of {limit:,} requests that wait for a person, so this one was not recorded "
        "and is not allowed. Stop asking until people have decided some of them.",
        limit=limit,
    )


def note_opened(card: Review, log: UnitOfWork) -> None:
    project = log.project
    project.open_cards += 1
    may_start = project.open_cards >= STARTS_AT and card.agent and card.agent not in project.floods
    if may_start and _has_open(project, card.agent, STARTS_AT):
        project.floods[card.agent] = asker_of(card)
        compiled_queries.update(project, "floods")
        log.append("flood.started", SYSTEM, {"agent": asker_of(card), "open": STARTS_AT}, review_id=card.pk)


def note_closed(card: Review, log: UnitOfWork) -> None:
    project = log.project
    project.open_cards = max(project.open_cards - 1, 0)
    if card.agent in project.floods and not _has_open(project, card.agent, ENDS_BELOW):
        log.append("flood.ended", SYSTEM, {"agent": project.floods.pop(card.agent)})
        compiled_queries.update(project, "floods")
