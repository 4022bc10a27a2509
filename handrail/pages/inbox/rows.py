"""Folds the waiting cards into the rows of the inbox: a card by itself, a group of like cards, or a flood."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from functools import cached_property
from operator import itemgetter
from typing import Any, Literal
from urllib.parse import urlencode

from django.urls import reverse
from django.utils.safestring import SafeString
from django.utils.text import capfirst

from decisions.cards import floods
from decisions.cards.kinds import CARD_KINDS
from decisions.cards.placing import asker_of
from decisions.models import Review, ReviewKind
from handoffs.digests import digest
from handoffs.document import Kind
from handoffs.flags import label_of
from handoffs.models import Handoff
from handoffs.text import shorten
from handrail.pages.inbox.queue import Filters, Waiting, listed, order_for
from handrail.rendering.text import untrusted
from handrail.web.auth import CurrentUser
from handrail.web.links import flood_path, path_of

SMALLEST_GROUP = 6
_TRIPLE = itemgetter(0, 2, 3)

Shape = Literal["card", "group", "flood"]
# A row's project id and shape, and then its card's `seq`, its group's likeness or its flood's agent.
Key = tuple[int, Shape, Any]
Folded = dict[Key, list[Waiting]]  # floods, and then the other rows, each in the place of its first card


@dataclass(frozen=True)
class Row:
    shape: Shape
    first: Review
    size: int
    is_open: bool = False  # whether the pane beside the list shows it, or one of its cards

    @cached_property
    def id(self) -> str:
        return row_id(self.first, self.shape)

    @cached_property
    def path(self) -> str:
        if self.shape == "flood":
            return flood_path(self.first.project, self.first.agent)
        return group_path(self.first) if self.shape == "group" else path_of(self.first, self.first.project)

    @property
    def template(self) -> str:
        return CARD_KINDS[self.first.kind].row_template if self.shape == "card" else "inbox/rows/many.html"

    # The next four are built here because a page has 60 rows, and a template takes several times as long for them.
    @property
    def label(self) -> str:
        return self._handoff.kind.capitalize() if self._handoff else CARD_KINDS[self.first.kind].label

    @property
    def place(self) -> SafeString:
        """Its task and, for a handoff, who sends it to whom."""
        place: str = untrusted(self.first.task.ref if self.first.task else "")
        if handoff := self._handoff:
            place += f" · {untrusted(handoff.sender)}"
            place += f" → {untrusted(handoff.receiver)}" if handoff.receiver else ""
        return SafeString(place)

    @property
    def warnings(self) -> str:
        return " · ".join(dict.fromkeys(map(label_of, self._handoff.warnings))) if self._handoff else ""

    @property
    def purpose(self) -> SafeString:
        text = shorten((self.first.task.goal if self.first.task else "") or self.first.why, 90)
        return untrusted(capfirst(text))

    @property
    def _handoff(self) -> Handoff | None:
        """The handoff that its card asks about. Other kinds of card can refer to one too."""
        return self.first.handoff if self.first.kind == ReviewKind.HANDOFF else None

    @property
    def has_terms(self) -> bool:
        """Whether its card is escalated, assigned, expiring or in need of several approvals. Most cards are not."""
        card = self.first
        return bool(card.escalated_at or card.assignee_id or card.expires_at or card.needs > 1)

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


def waiting_rows(current_user: CurrentUser, filters: Filters) -> Folded:
    order = order_for(current_user, filters)
    # Most cards share their project, agent and likeness with many others, so each such triple is looked at once.
    sizes = Counter(map(_TRIPLE, order))
    flooding = _flooding_agents(sizes, current_user, filters)
    alike: Counter[tuple[int, str]] = Counter()
    for (project, agent, likeness), size in sizes.items():
        alike[project, likeness] += size if likeness and (project, agent) not in flooding else 0
    keys: dict[tuple[int, str, str], Key] = {}
    for project, agent, likeness in sizes:
        if (project, agent) in flooding:
            keys[project, agent, likeness] = (project, "flood", agent)
        elif alike[project, likeness] >= SMALLEST_GROUP:
            keys[project, agent, likeness] = (project, "group", likeness)
    folded: Folded = defaultdict(list, {(project, "flood", agent): [] for project, agent in sorted(flooding)})
    for card, key in zip(order, map(keys.get, map(_TRIPLE, order)), strict=True):
        folded[key or (card[0], "card", card[1])].append(card)
    return dict(folded)


def _flooding_agents(
    sizes: Counter[tuple[int, str, str]], current_user: CurrentUser, filters: Filters
) -> set[tuple[int, str]]:
    """Return the project id and the agent of each flood. Someone who filters by an agent wants to see its cards."""
    if filters.agent:
        return set()
    announced = {(project.pk, agent) for project in current_user.roles for agent in project.floods}
    asked: Counter[tuple[int, str]] = Counter()
    for (project, agent, _), size in sizes.items():
        asked[project, agent] += size if agent else 0
    return {key for key, size in asked.items() if size >= (floods.ENDS_BELOW if key in announced else floods.STARTS_AT)}


def members_of(folded: Folded, project_id: int, likeness: str, agent: str = "") -> list[Waiting]:
    """Return a table's cards: those of `agent` with this likeness, or else all such that are not in a flood."""
    if not agent and (members := folded.get((project_id, "group", likeness))):
        return members
    return [
        card
        for (project, shape, name), cards in folded.items()
        if project == project_id and (shape != "flood" or name == agent)
        for card in cards
        if card[3] == likeness and (not agent or card[2] == agent)
    ]


def cards_of(folded: Folded, project_id: int, agent: str) -> list[Waiting]:
    """Return an agent's cards, also if they are no longer enough for a flood."""
    found = folded.get((project_id, "flood", agent))
    return found or [card for cards in folded.values() for card in cards if agent and card[::2] == (project_id, agent)]


def load(folded: Folded, keys: list[Key], current_user: CurrentUser, *, opened: Key | None = None) -> list[Row]:
    found = listed([folded[key][0] for key in keys], current_user)
    rows = [Row(key[1], found[folded[key][0][:2]], len(folded[key]), key == opened) for key in keys]
    # The list leaves documents out, since they can be large. Only a group's row needs one, for the name of its tool.
    if named := {row.first.handoff_id: row.first for row in rows if row.shape == "group" and row.first.handoff_id}:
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


def row_id(review: Review, shape: Shape) -> str:
    """Return the id that the row of this card, of its group or of its flood would have in the list."""
    if shape == "card":
        return str(review.pk)
    return f"{shape}-{review.project_id}-{review.likeness if shape == 'group' else digest(review.agent)[:16]}"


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
