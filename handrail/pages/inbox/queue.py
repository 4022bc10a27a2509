"""Filters and orders the reviews in a person's inbox."""

from dataclasses import asdict, dataclass
from datetime import timedelta
from functools import cache, cached_property
from typing import Any
from urllib.parse import urlencode

from django.db.models import Case, F, Q, QuerySet, TextField, When
from django.db.models.functions import Cast
from django.http import QueryDict
from pydantic_core import from_json

from decisions.cards import placing
from decisions.cards.kinds import CARD_KINDS
from decisions.models import Review, ReviewKind
from handoffs import clock
from handoffs.db.joined_rows import JoinedQuery, as_pairs, is_among_pairs
from handoffs.flags import warnings_among
from handoffs.text import fold
from handrail.notifications.audience import is_among
from handrail.web.auth import CurrentUser, PageRequest
from handrail.web.forms import Form, StringField
from handrail.web.inbox_count import waiting_for

DUE_SOON = timedelta(hours=1)
_OF_HANDOFFS = {"transfer": "Transfer", "action": "Action", "delegation": "Delegation", "return": "Return"}
KINDS = _OF_HANDOFFS | {
    name: kind.short_label or kind.label for name, kind in CARD_KINDS.items() if name != ReviewKind.HANDOFF
}
_PLACE = ("project_id", "seq", "agent", "likeness")
_FACTS = (
    "project",
    "kind",
    "assignee_id",
    "is_escalated",
    "handoff__sender",
    "handoff__receiver",
    "decision__resolver_id",
)
_JSON_FACTS = ("detail", "submitters", "required", "escalate_to", "handoff__flags")
_SHOWN = (
    *("kind", "title", "why", "detail", "edit", "needs", "blocks_agent", "opened_at", "expires_at", "escalated_at"),
    *("handoff__kind", "handoff__sender", "handoff__receiver", "handoff__flags", "task__ref", "task__goal"),
    *("decision__number", "decision__proposed_by", "project", "assignee__username"),
    *("seq", "agent", "likeness", "submitters"),
)
_LISTED = JoinedQuery(lambda: Review.objects.filter(is_among_pairs(Review, "seq", "cards")), *_SHOWN)

# A card's project id, `seq`, agent and likeness. It is a plain tuple because one page may handle tens of thousands.
Waiting = tuple[int, int, str, str]


class FilterField(StringField):
    def to_python(self, value: str | None) -> str:
        return (value or "").replace("\0", "").strip()[:200]


class FilterForm(Form):
    project = FilterField()
    kind = FilterField()
    agent = FilterField()
    flag = FilterField()
    mine = FilterField()


@dataclass(frozen=True)
class Filters:
    project: str = ""
    kind: str = ""
    agent: str = ""
    flag: str = ""  # a flag's code, or "any"
    mine: str = ""

    @classmethod
    def of(cls, request: PageRequest) -> "Filters":
        """Read the filters from the URL. A POST reads them from the referring page, so that a verdict keeps them."""
        given = QueryDict(request.headers.get("Referer", "").partition("?")[2]) if request.POST else request.GET
        return cls(**FilterForm(given).cleaned())

    @classmethod
    def in_address(cls, request: PageRequest) -> "Filters":
        return cls(**FilterForm(request.GET).cleaned())

    def added_to(self, address: str) -> str:
        return address + (self.query.replace("?", "&") if "?" in address else self.query)

    @cached_property
    def chosen(self) -> dict[str, str]:
        return {name: value for name, value in asdict(self).items() if value}

    @cached_property
    def query(self) -> str:
        return f"?{urlencode(self.chosen)}" if self.chosen else ""


def order_for(current_user: CurrentUser, filters: Filters) -> list[Waiting]:
    """Return the matching reviews in inbox order: those that are about to expire, and then the rest by their rank."""
    is_theirs = Q(assignee=current_user.person) | Q(escalated_at__isnull=False)
    rows = _narrowed(waiting_for(current_user), filters).order_by(
        Case(When(expires_at__lte=clock.now() + DUE_SOON, then=F("expires_at"))).asc(nulls_last=True),
        F("rank") - Case(When(is_theirs, then=placing.milliseconds(placing.IS_YOURS)), default=0),
        "seq",
    )
    if not (filters.agent or filters.flag or filters.mine):
        return list(rows.values_list(*_PLACE))

    # These filters need JSON that is stored as text, so they are applied in Python, once to each distinct set of facts.
    @cache
    def admits(values: tuple[Any, ...]) -> bool:
        facts = dict(zip((*_FACTS, *_JSON_FACTS), values, strict=True))
        return _admits(facts | {name: from_json(facts[name] or "null") for name in _JSON_FACTS}, filters, current_user)

    texts = (Cast(name, TextField()) for name in _JSON_FACTS)
    found = rows.annotate(is_escalated=Q(escalated_at__isnull=False)).values_list(*_PLACE, *_FACTS, *texts)
    return [row[:4] for row in found if admits(row[4:])]


def listed(cards: list[Waiting], current_user: CurrentUser) -> dict[tuple[int, int], Review]:
    """Load these reviews, by project id and `seq`, with only the fields that the list shows."""
    rows = _LISTED.all(cards=as_pairs(card[:2] for card in cards))
    projects = {project.id: project for project in current_user.roles}
    for review in rows:
        review.project = projects[review.project_id]
    return {(review.project_id, review.seq): review for review in rows}


def _narrowed(rows: QuerySet[Review], filters: Filters) -> QuerySet[Review]:
    if filters.project:
        rows = rows.filter(project__slug=filters.project)
    if filters.kind in _OF_HANDOFFS:
        return rows.filter(kind=ReviewKind.HANDOFF, handoff__kind=filters.kind)
    return rows.filter(kind=filters.kind) if filters.kind else rows


def _admits(facts: dict[str, Any], filters: Filters, current_user: CurrentUser) -> bool:
    return (
        (not filters.agent or fold(filters.agent) in _agents(facts))
        and (not filters.flag or filters.flag in _flags(facts))
        and (not filters.mine or _is_theirs(facts, current_user))
    )


def _agents(facts: dict[str, Any]) -> set[str]:
    detail = facts["detail"]
    names = [facts["handoff__sender"], facts["handoff__receiver"], detail.get("asked_by")]
    names += detail.get("loop", {}).get("cycle", [])
    names += [actor["name"] for actor in facts["submitters"] if actor["type"] == "agent"]
    return {fold(name) for name in names if name}


def _flags(facts: dict[str, Any]) -> set[str]:
    warnings = warnings_among(facts["handoff__flags"] or ()) if facts["kind"] == ReviewKind.HANDOFF else []
    codes = {flag["code"] for flag in warnings}
    if facts["kind"] == ReviewKind.LOOP:
        codes.add("loop")
    return codes | {"any"} if codes else codes


def _is_theirs(facts: dict[str, Any], current_user: CurrentUser) -> bool:
    """Return whether the review is assigned or escalated to the person, names them, or comes from their agent."""
    person = current_user.person
    named = [*facts["required"], *(actor.get("works_for") for actor in facts["submitters"])]
    if facts["is_escalated"]:
        role = next(role for project, role in current_user.roles.items() if project.pk == facts["project"])
        if is_among(facts["escalate_to"], person, role):
            return True
    return person.pk in (facts["assignee_id"], facts["decision__resolver_id"]) or person.username in named
