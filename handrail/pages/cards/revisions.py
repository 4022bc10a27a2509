"""What a reviewer sent back, and what became of it: the changes since, and the comments that they touch."""

from dataclasses import dataclass, field
from typing import Any

from decisions.models import Review
from decisions.reviews.line_comments import MAX_QUOTE, artifacts_of_signoff
from handoffs.compare.patches import lines_of
from handoffs.compare.revisions import Revision
from handoffs.document import Artifact
from handoffs.models import Handoff

Comment = dict[str, Any]
_STARTS_A_BLOCK = ("#", "- ", "* ", "+ ", "```", ">")


@dataclass
class SentBack:
    """The artifacts of a rejected handoff or sign-off, each with its handoff's number, and the comments on them."""

    versions: dict[str, tuple[int, Artifact]] = field(default_factory=dict)
    comments: list[Comment] = field(default_factory=list)

    @classmethod
    def of_handoff(cls, rejected: Handoff | None) -> "SentBack":
        if rejected is None:
            return cls()
        versions = {item.path: (rejected.number, item) for item in reversed(rejected.doc.artifacts) if item.content}
        return cls(versions, (rejected.outcome or {}).get("comments", []))

    @classmethod
    def of_signoff(cls, rejected: Review | None) -> "SentBack":
        if rejected is None:
            return cls()
        named = zip(rejected.detail["artifacts"], artifacts_of_signoff(rejected), strict=True)
        versions = {item.path: (entry["number"], item) for entry, item in named if item.content}
        verdicts = rejected.verdicts.filter(verdict="reject")
        return cls(versions, [comment for verdict in verdicts for comment in verdict.detail.get("comments", ())])

    def comments_on(self, path: str) -> list[Comment]:
        return [comment for comment in self.comments if comment["artifact"] == path]


def followed_up(
    comments: list[Comment], before: str, after: str, revision: Revision | None, form: str
) -> list[Comment]:
    """Add `is_changed` to each comment. Without a comparison, a line has changed if it is no longer there."""
    if not comments:
        return []
    if revision is None:
        remaining = {line[:MAX_QUOTE] for line in lines_of(after)}
        return [comment | {"is_changed": comment["quote"][:MAX_QUOTE] not in remaining} for comment in comments]
    lines = lines_of(before) if form == "markdown" else []
    return [comment | {"is_changed": bool(revision.changed & _block(lines, comment["line"]))} for comment in comments]


def _block(lines: list[str], first: int) -> set[int]:
    """Return the lines that a comment is about. In Markdown it is made on the first line of a paragraph or table."""
    last = first
    while last < len(lines) and (text := lines[last].strip()):
        if text.startswith(_STARTS_A_BLOCK) or text.partition(". ")[0].isdecimal():
            break
        last += 1
    return set(range(first, last + 1))
