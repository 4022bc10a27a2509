"""Arrange a sign-off's checks and artifacts under the acceptance checks that they are about."""

from dataclasses import dataclass, field
from typing import Any

from handoffs.compare.matching import Statements
from handoffs.compare.mentions import artifacts_named
from handoffs.digests import digest
from handoffs.models import Status, Task
from handrail.pages.cards.artifacts import Shown

Row = dict[str, Any]


@dataclass
class Work:
    """One artifact of a sign-off."""

    shown: Shown
    entry: Row  # its row in the card's `detail`, which names its handoff
    anchor: str
    change: str = ""  # since the sign-off was sent back: new, changed, same or unknown


@dataclass(frozen=True)
class Link:
    work: Work
    by_source: bool  # whether a check names it. Otherwise its own summary states the acceptance check.
    is_newer: bool = False  # whether this version was sent after that check was reported


@dataclass
class Criterion:
    text: str
    result: str
    check: Row | None  # the latest check of the whole of it
    parts: list[Row]  # checks of only a part of it
    links: list[Link] = field(default_factory=list)


def evidence(task: Task, rows: list[Row], work: list[Work]) -> dict[str, Any]:
    criteria = [
        Criterion(row["text"], row["result"], row["evidence"], list(row.get("parts", ())))
        for row in rows
        if row["required"]
    ]
    wanted = Statements(criterion.text for criterion in criteria)
    others: list[Row] = []
    for check in (row["evidence"] for row in rows if not row["required"]):
        index = wanted.find(check["claim"])
        (others if index is None else criteria[index].parts).append(check)
    summaries = [(each, Statements([each.shown.item.summary])) for each in work if each.shown.item.summary]
    for criterion in criteria:
        links = {link.work.anchor: link for link in _sources_of(criterion, work, task)}
        for each, summary in summaries:
            if summary.find(criterion.text) is not None:
                links.setdefault(each.anchor, Link(each, by_source=False))
        criterion.links = list(links.values())
    return {
        "criteria": criteria,
        "other_failures": [check for check in others if check["result"] == "failed"],
        "unchecked_criteria": [criterion for criterion in criteria if criterion.result == "not_performed"],
        "skipped": [check for check in others if check["result"] == "not_performed"],
    }


def _sources_of(criterion: Criterion, work: list[Work], task: Task) -> list[Link]:
    """Return the artifacts that were checked. The link of the oldest check comes last, since it is the most stale."""
    checks = [check for check in (criterion.check, *criterion.parts) if check and check["result"] != "not_performed"]
    items = [each.shown.item for each in work]
    return [
        Link(work[index], by_source=True, is_newer=_changed_after(check["number"], work[index], task))
        for check in sorted(checks, key=lambda check: -check["number"])
        for index in artifacts_named(check["source"], items)
    ]


def _changed_after(number: int, work: Work, task: Task) -> bool:
    """Return whether the artifact was different, or had not been sent, when handoff `number` reported its check."""
    item = work.shown.item
    if work.entry["number"] <= number:
        return False
    versions = task.artifact_versions.filter(path_digest=digest(item.path), number__lte=number)
    then = versions.exclude(handoff__status=Status.INCOMPLETE).select_related("handoff").order_by("number").last()
    earlier = [old.content for old in then.handoff.doc.artifacts if old.path == item.path] if then else []
    return not (item.content and item.content in earlier)
