"""What a search has found so far, and what an erasure has done. Both can be written as JSON and continued later."""

from collections import Counter
from collections.abc import Iterable
from typing import Literal

from pydantic import BaseModel

from handoffs.text import listed
from handrail.audit.forgetting.terms import Excerpt

Kind = Literal["task", "memory", "file", "decision", "pause", "trace", "refusal"]
# In the order in which they are shown and erased. Withdrawing a decision changes the tasks that cite it.
NOUNS: dict[Kind, str] = {
    "task": "task",
    "memory": "memory value",
    "file": "file",
    "decision": "decision",
    "pause": "pause reason",
    "trace": "trace",
    "refusal": "refused request",
}


class Mention(BaseModel):
    place: str
    excerpt: Excerpt
    stays: bool = False  # it is in a ref or a name, which erasing keeps


class Item(BaseModel):
    """Something that is erased as a whole."""

    kind: Kind
    id: str
    name: str = ""
    mentions: list[Mention] = []  # the first few
    version: str = ""  # of what was shown: a task's last change, or the event that wrote a memory value
    notes: list[str] = []
    obstacle: str = ""  # why it cannot be erased now
    sent_to: dict[str, int] = {}  # the number of deliveries about it, for each destination

    @property
    def noun(self) -> str:
        return NOUNS[self.kind].capitalize()

    @property
    def is_linked(self) -> bool:
        return self.kind in ("task", "decision") and not any(mention.stays for mention in self.mentions)


class Remnant(BaseModel):
    """A mention that is not erased, with the reason."""

    what: str
    why: str
    mention: Mention | None = None
    count: int = 1


class Search(BaseModel):
    terms: list[str]
    most: int | None = None  # items to keep
    phase: int = 0
    cursor: str = ""  # within the phase
    done: int = 0  # out of about `total`, for a progress bar
    total: int = 1
    is_finished: bool = False
    items: dict[str, Item] = {}
    has_more: bool = False  # than `most`
    remnants: dict[str, Remnant] = {}
    unread_files: int = 0  # whose content is not text that can be searched

    @property
    def in_order(self) -> list[Item]:
        def place(item: Item) -> tuple[int, int, str]:
            number = item.id.removeprefix("D-")
            return list(NOUNS).index(item.kind), int(number) if number.isdecimal() else 0, item.name

        return sorted(self.items.values(), key=place)


class Erasure(BaseModel):
    terms: list[str]
    reason: str
    waiting: list[Item]
    total: int
    erased: list[Kind] = []
    refused: list[Remnant] = []  # items that were chosen, but not erased
    remnants: list[Remnant] = []

    @property
    def done(self) -> int:
        return self.total - len(self.waiting)


def counted(kinds: Iterable[Kind]) -> str:
    """Return words such as "2 tasks and 1 file"."""
    counts = Counter(kinds)
    parts = [f"{counts[kind]:,} {noun}{'s' * (counts[kind] > 1)}" for kind, noun in NOUNS.items() if counts[kind]]
    return listed(parts) or "nothing"
