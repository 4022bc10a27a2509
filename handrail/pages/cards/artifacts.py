"""A handoff's artifacts, each with what has changed since its last version."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from handoffs.compare import revisions
from handoffs.compare.tool_edits import arguments_shown
from handoffs.digests import digest
from handoffs.document import Artifact, Document, Kind
from handoffs.models import Handoff, Status
from handoffs.obligations import NamedFile
from handoffs.parsing import file_refs
from handrail.pages.cards.revisions import Comment, SentBack, followed_up
from handrail.rendering.code import is_diff
from handrail.rendering.folding import is_long

MOST_COMPARED = 20
ROWS_UNFOLDED = 20
_FORMS = {"markdown": "markdown", "md": "markdown", "diff": "diff", "patch": "diff"}
_PLACE = ("folder", "branch")


@dataclass
class Shown:
    item: Artifact
    hash: str = "not_checked"
    earlier: int | None = None  # the number of the handoff that has its last version
    is_unchanged: bool = False
    was_sent_back: bool = False  # whether a reviewer rejected that version
    revision: revisions.Revision | None = None
    earlier_comments: list[Comment] = field(default_factory=list)
    file: NamedFile | None = None
    file_is_missing: bool = False

    @cached_property
    def form(self) -> str:
        return form_of(self.item)

    @property
    def is_unfolded(self) -> bool:
        return self.form == "diff" or self.was_sent_back or not is_long(self.item.content, ROWS_UNFOLDED)


def form_of(item: Artifact) -> str:
    """Return `markdown`, `diff` or `text`, by the artifact's type, or else its name, or else how it begins."""
    for name in (item.type.partition(";")[0], item.path.rpartition(".")[2]):
        if form := _FORMS.get(name.strip().lower().removeprefix("text/").removeprefix("x-")):
            return form
    return "diff" if not item.type and is_diff("\n".join(item.content[:2_000].split("\n")[:3])) else "text"


def artifacts_of(handoff: Handoff, sent_back: SentBack | None = None) -> list[Shown]:
    hashes = dict(enumerate(handoff.obligations.hashes))
    shown = [Shown(item, hashes.get(index, "not_checked")) for index, item in enumerate(handoff.doc.artifacts)]
    for entry in shown:
        _add_file(entry, handoff)
    sent_back = sent_back or SentBack()
    for index, entry in enumerate(entry for entry in shown if entry.item.content):
        may_compare = index < MOST_COMPARED
        if entry.item.path in sent_back.versions:
            entry.was_sent_back = True
            _compare(entry, *sent_back.versions[entry.item.path], sent_back.comments_on(entry.item.path), may_compare)
        elif handoff.kind == Kind.ACTION and entry.form == "diff":
            continue  # It builds on the edits before it, so it is not a new version of them.
        elif may_compare and (last := _last_version(handoff, entry.item.path)):
            _compare(entry, *last, [], may_compare)
    return shown


def _add_file(entry: Shown, handoff: Handoff) -> None:
    if entry.item.file:
        entry.file = handoff.obligations.files.get(entry.item.file)
        entry.file_is_missing = entry.file is None
        if file_refs.id_in(entry.item.url):  # That address takes a key, so a person is given the page's instead.
            entry.item = entry.item.model_copy(update={"url": ""})


def _last_version(handoff: Handoff, path: str) -> tuple[int, Artifact] | None:
    versions = handoff.task.artifact_versions.filter(path_digest=digest(path), number__lt=handoff.number)
    # Against a version that someone could have seen, not an attempt that never reached a person.
    versions = versions.exclude(handoff__status__in=(Status.INCOMPLETE, Status.SUPERSEDED))
    last = versions.select_related("handoff").order_by("number").last()
    if last is None:
        return None
    return last.number, next(old for old in last.handoff.doc.artifacts if old.path == path and old.content)


def _compare(entry: Shown, number: int, before: Artifact, comments: list[Comment], may_compare: bool) -> None:
    old, new = before.content, entry.item.content
    entry.earlier, entry.is_unchanged = number, old == new
    if may_compare and not entry.is_unchanged and (form_of(before) == "diff") == (entry.form == "diff"):
        entry.revision = (revisions.between_patches if entry.form == "diff" else revisions.between_texts)(old, new)
    entry.earlier_comments = followed_up(comments, old, new, entry.revision, entry.form)


def artifacts_card(document: Document, shown: list[Shown], sent_back: SentBack, *, is_edited: bool) -> dict[str, Any]:
    """Arrange a card's artifacts. An action's diff or plan, and work that returns, is the request and not evidence."""
    is_action, paths = document.kind == Kind.ACTION, {entry.item.path for entry in shown if entry.item.content}

    def is_the_work(entry: Shown) -> bool:
        return entry.was_sent_back or (is_action and bool(entry.item.content) and entry.form != "text")

    work = list(filter(is_the_work, shown))
    diffs, texts = ([e.item.content for e in work if (e.form == "diff") == wanted] for wanted in (True, False))
    covered = arguments_shown(document.arguments, texts=texts, diffs=diffs) if work and not is_edited else set()
    place = {name: text for name in _PLACE if is_action and isinstance(text := document.state.get(name), str) and text}
    return {
        "work_shown": work,
        "artifacts": [entry for entry in shown if not is_the_work(entry)],
        "left_out": [(path, sent_back.comments_on(path)) for path in sent_back.versions if path not in paths],
        "covered_arguments": sorted(covered),
        "other_arguments": {k: v for k, v in document.arguments.items() if k not in covered} if covered else {},
        "place": place,
        "state": {name: value for name, value in document.state.items() if name not in place},
    }
