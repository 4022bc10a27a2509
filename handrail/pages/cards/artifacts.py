"""A handoff's artifacts, each with what has changed since its last version."""

from dataclasses import dataclass

from handoffs.compare.diffs import line_changes
from handoffs.digests import digest
from handoffs.document import Artifact
from handoffs.models import Handoff, Status
from handoffs.obligations import NamedFile
from handoffs.parsing import file_refs

MOST_COMPARED = 20
_FORMS = {"markdown": "markdown", "md": "markdown", "diff": "diff", "patch": "diff"}


@dataclass
class Shown:
    item: Artifact
    hash: str = "not_checked"
    earlier: int | None = None  # the number of the handoff that has its last version
    is_unchanged: bool = False
    lines: list[tuple[str, str]] | None = None
    file: NamedFile | None = None
    file_is_missing: bool = False

    @property
    def form(self) -> str:
        """`markdown`, `diff` or `text`, by its type or else its name."""
        for name in (self.item.type.partition(";")[0], self.item.path.rpartition(".")[2]):
            if form := _FORMS.get(name.strip().lower().removeprefix("text/").removeprefix("x-")):
                return form
        return "text"


def artifacts_of(handoff: Handoff) -> list[Shown]:
    hashes = dict(enumerate(handoff.obligations.hashes))
    shown = [Shown(item, hashes.get(index, "not_checked")) for index, item in enumerate(handoff.doc.artifacts)]
    for entry in shown:
        _add_file(entry, handoff)
    for entry in [entry for entry in shown if entry.item.content][:MOST_COMPARED]:
        versions = handoff.task.artifact_versions.filter(path_digest=digest(entry.item.path), number__lt=handoff.number)
        # Against a version that someone could have seen, not an attempt that never reached a person.
        versions = versions.exclude(handoff__status__in=(Status.INCOMPLETE, Status.SUPERSEDED))
        if last := versions.select_related("handoff").order_by("number").last():
            before = next(
                old.content for old in last.handoff.doc.artifacts if old.path == entry.item.path and old.content
            )
            entry.earlier, entry.is_unchanged = last.number, before == entry.item.content
            entry.lines = None if entry.is_unchanged else line_changes(before, entry.item.content)
    return shown


def _add_file(entry: Shown, handoff: Handoff) -> None:
    if entry.item.file:
        entry.file = handoff.obligations.files.get(entry.item.file)
        entry.file_is_missing = entry.file is None
        if file_refs.id_in(entry.item.url):  # That address takes a key, so a person is given the page's instead.
            entry.item = entry.item.model_copy(update={"url": ""})
