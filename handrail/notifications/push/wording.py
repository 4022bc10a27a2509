"""What a push message tells the service worker to show."""

from dataclasses import asdict, dataclass
from json import dumps

from django.urls import reverse

from decisions.cards.kinds import CARD_KINDS
from handoffs.models import Project
from handoffs.text import HIDDEN, shorten
from handrail.notifications.wording.messages import Flood, Item
from handrail.web.links import flood_path, path_of

# A push service must take 4,096 bytes, and encryption adds 103 (RFC 8291, section 4).
LARGEST = 3993
_SHOWN = 3
_QUOTES = str.maketrans("“”", '""')


@dataclass(frozen=True)
class Notification:
    title: str
    body: str
    path: str  # what a tap opens
    tag: str  # It replaces the notification with the same tag.
    waiting: int  # the number on the icon
    renotify: bool = True  # whether it makes a sound even when it replaces another
    is_test: bool = False

    def encode(self) -> bytes:
        return dumps(asdict(self), ensure_ascii=False, separators=(",", ":")).encode()


def title_without_content(items: list[Item]) -> str:
    size = sum(item.size if isinstance(item, Flood) else 1 for item in items)
    escalated = sum(item.is_escalated for item in items)
    if size > 1:
        return f"{size:,} reviews wait" + (f" ({escalated:,} escalated)" if escalated else "")
    return "An escalated review waits" if escalated else "A review waits"


def without_content(items: list[Item], project: Project) -> tuple[str, str, str]:
    """Return the title, the body and the path. None of them has a word that a person or an agent chose."""
    first = items[0]
    # The address of a flood's page has its agent's name.
    path = reverse("inbox") if isinstance(first, Flood) else path_of(first.review, project)
    return title_without_content(items), "Open Handrail to decide.", path


def with_content(items: list[Item], project: Project) -> tuple[str, str, str]:
    """Return the title, the body and the path. The lengths keep the message under `LARGEST` in any script."""
    title, _, path = without_content(items, project)
    first = items[0]
    if isinstance(first, Flood) and len(own_page := flood_path(project, first.review.agent)) <= 500:
        path = own_page
    lines = [_line(item) for item in items[:_SHOWN]]
    if len(items) > _SHOWN:
        lines.append(f"and {len(items) - _SHOWN:,} more")
    return f"{title} in {_one_line(project.name, 60)}", "\n".join(lines), path


def _line(item: Item) -> str:
    if isinstance(item, Flood):
        return f"A flood: “{_one_line(item.agent, 60)}” has {item.size:,} cards waiting"
    return f"{item.lead or CARD_KINDS[item.review.kind].label}: “{_one_line(item.review.title, 160)}”"


def _one_line(text: str, length: int) -> str:
    """A notification is plain text, but a hidden character or a quotation mark could still disguise who said what."""
    return HIDDEN.sub("\N{REPLACEMENT CHARACTER}", shorten(text, length)).translate(_QUOTES)
