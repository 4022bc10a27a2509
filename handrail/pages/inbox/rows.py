"""Folds the waiting cards into the rows of the inbox: a card by itself, a group of like cards, or a flood."""

from collections import Counter
from dataclasses import dataclass
from typing import Any, Literal
from urllib.parse import urlencode

from django.urls import reverse

from decisions.cards import floods
from decisions.cards.placing import asker_of
from decisions.models import Review
from handoffs.digests import digest
from handoffs.document import Kind
from handoffs.models import Handoff
from handrail.pages.inbox.queue import Filters, Waiting, listed
from handrail.web.auth import CurrentUser
from handrail.web.links import flood_path, path_of

SMALLEST_GROUP = 6

Shape = Literal["card", "group", "flood"]
# A row's project id and shape, and then its card's `seq`, its group's likeness or its flood's agent.
Key = tuple[int, Shape, Any]
Folded = dict[Key, list[Waiting]]  # in inbox order, where a row has the place of its first card


@dataclass(frozen=True)
class Row:
    shape: Shape
    first: Review
    size: int
    is_open: bool = False  # whether the pane beside the list shows it, or one of its cards

    @property
    def id(self) -> str:
        return str(self.first.pk) if self.shape == "card" else row_ids(self.first)[self.shape]

    @property
    def path(self) -> str:
        if self.shape == "flood":
            return flood_path(self.first.project, self.first.agent)
        return group_path(self.first) if self.shape == "group" else path_of(self.first, self.first.project)

    @property
    def agent(self) -> str:
        return asker_of(self.first)

    @property
    def subject(self) -> str:
        return subject_of(self.first)

    @property
    def is_being_rejected(self) -> bool:
        return self.first.project.flood_rejections.filter(agent=self.first.agent).exists()

    def address(self, filters: Filters) -> str:
        """A flood's page takes no filters."""
        return self.path if self.shape == "flood" else self.path + filters.query


def fold(order: list[Waiting], current_user: CurrentUser, filters: Filters) -> Folded:
    flooding = flooding_agents(order, current_user, filters)
    sizes = Counter((project, likeness) for project, _, agent, likeness in order if (project, agent) not in flooding)
    folded: Folded = {}
    for card in order:
        project, seq, agent, likeness = card
        if (project, agent) in flooding:
            key: Key = (project, "flood", agent)
        elif likeness and sizes[project, likeness] >= SMALLEST_GROUP:
            key = (project, "group", likeness)
        else:
            key = (project, "card", seq)
        folded.setdefault(key, []).append(card)
    return folded


def flooding_agents(order: list[Waiting], current_user: CurrentUser, filters: Filters) -> set[tuple[int, str]]:
    """Return the project id and the agent of each flood. Someone who filters by an agent wants to see its cards."""
    if filters.agent:
        return set()
    announced = {(project.pk, agent) for project in current_user.roles for agent in project.floods}
    sizes = Counter((project, agent) for project, _, agent, _ in order if agent)
    return {key for key, size in sizes.items() if size >= (floods.ENDS_BELOW if key in announced else floods.STARTS_AT)}


def load(folded: Folded, keys: list[Key], current_user: CurrentUser, *, opened: Key | None = None) -> list[Row]:
    found = listed([folded[key][0] for key in keys], current_user)
    rows = [Row(key[1], found[folded[key][0][:2]], len(folded[key]), key == opened) for key in keys]
    # The list leaves documents out, since they can be large. Only a group's row needs one, for the name of its tool.
    if named := {row.first.handoff_id: row.first for row in rows if row.shape == "group"}:
        for pk, document in Handoff.objects.filter(pk__in=named, kind=Kind.ACTION).values_list("pk", "document"):
            named[pk].handoff.document = document  # type: ignore[union-attr]
    return rows


def key_of(card: Waiting, folded: Folded) -> Key | None:
    """Return the key of the row that stands for this card, if there is one."""
    project, seq, agent, likeness = card
    keys: list[Key] = [(project, "card", seq), (project, "flood", agent), (project, "group", likeness)]
    return next((key for key in keys if key in folded), None)


def as_waiting(review: Review) -> Waiting:
    return review.project_id, review.seq, review.agent, review.likeness


def row_ids(review: Review) -> dict[str, str]:
    """Return the ids that the flood and the group of this card would have in the list."""
    return {
        "flood": f"flood-{review.project_id}-{digest(review.agent)[:16]}",
        "group": f"group-{review.project_id}-{review.likeness}",
    }


def group_path(review: Review, agent: str = "") -> str:
    """Return the address of the table of this card's group or, with `agent`, of its part in that agent's flood."""
    return reverse("group", args=[review.project.slug, review.likeness]) + (
        f"?{urlencode({'of': agent})}" if agent else ""
    )


def subject_of(review: Review) -> str:
    """Return what the cards of this one's group have in common: their tool, or who sends them to whom."""
    handoff = review.handoff
    assert handoff is not None
    if handoff.kind == Kind.ACTION:
        return str(handoff.document.get("tool", "an unnamed tool"))
    return f"{handoff.sender} → {handoff.receiver}" if handoff.receiver else handoff.sender
