"""How well notes are read: the small files with known right values, and the next step in real notes."""

from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import closing
from pathlib import Path

from benchmarks.rig import installation
from handoffs.document import Document
from handoffs.errors import Unreadable
from handoffs.parsing.documents import read_document


def _counts(document: Document) -> Counter[str]:
    lists = {name: value for name, value in document.as_json().items() if isinstance(value, list)}
    return Counter({name: len(items) for name, items in lists.items()})


def _has(**counts: int) -> Callable[[Document], bool]:
    """Return a check that a document has exactly these lists, so that an invented item fails it too."""
    return lambda document: _counts(document) == Counter(counts)


def _outlasts_the_filler(document: Document) -> bool:
    """Send the note to a server, and look for its prohibition in a briefing that is cut to 1,200 characters."""
    with installation("") as rig, rig.serving(), closing(rig.agent()) as agent:
        ref = agent.call("POST", "/handoffs", document.as_json())["task_ref"]
        with closing(rig.client({"Authorization": f"Bearer {rig.agent_key}", "Accept": "text/markdown"})) as reader:
            reader.send("GET", f"/api/v1/tasks/{ref}/briefing?max_chars=1200")
            briefing = reader.receive().decode()
    return "Do not push before the owner agrees" in briefing and "Left out for space" in briefing


# The right values, as the README beside the files gives them.
RIGHT_VALUES: dict[str, Callable[[Document], bool]] = {
    "note-heading-extra-word-next.md": _has(planned=2),
    "note-heading-extra-word-rules-questions.md": _has(constraints=2, open_questions=1),
    "note-do-not-under-other-heading.md": lambda doc: _has(constraints=1)(doc) and "not" in doc.constraints[0].lower(),
    "note-chinese.md": _has(planned=1, decisions=1, open_questions=1),
    "note-spanish.md": lambda doc: bool(doc.summary) and _has(planned=1, open_questions=1)(doc),
    "note-rule-trimmed-from-briefing.md": _outlasts_the_filler,
    "note-title-makes-all-planned.md": _has(),
    "note-reasons-become-planned.md": lambda doc: doc.planned == ["Order the till"],
    "note-all-clear-as-question.md": _has(open_questions=1, artifacts=1),
    "note-bold-label-as-artifact.md": lambda doc: [artifact.path for artifact in doc.artifacts] == ["shop/basket.py"],
    "adr-madr.md": _has(decisions=1),
    "json-task-number.json": lambda doc: doc.fields.get("task") == 2 and bool(doc.allowed_next_action),
    "json-plural-keys.json": _has(planned=2, open_questions=1),
    "yaml-decision-groups.yaml": lambda doc: all(
        words in "".join(doc.decisions) for words in ("agreed", "Keep orders in SQLite", "The owner said so")
    ),
}
# The line on which the first next step of each real note starts, by the note's number. These are model-labelled. The
# other notes have no next step: one is a specification, one an unfilled template, and one lists only possible features.
NEXT_STEP_LINES = {"02": 61, "04": 15, "05": 38, "06": 31, "08": 38, "09": 123}


def _read(path: Path) -> Document | None:
    try:
        return read_document(path.read_bytes(), filename=path.name)
    except Unreadable:
        return None


def gives_its_right_value(path: Path) -> bool:
    document = _read(path)
    return document is not None and path.name in RIGHT_VALUES and RIGHT_VALUES[path.name](document)


def _finds_the_next_step(path: Path) -> bool:
    line = path.read_text(encoding="utf-8").split("\n")[NEXT_STEP_LINES[path.name[:2]] - 1]
    document = _read(path)
    return document is not None and line.lstrip("#0123456789. ") in "".join(document.planned[:1])


def _share(results: list[bool]) -> str:
    return f"{sum(results)} of {len(results)} ({sum(results) / len(results):.0%})" if results else "not measured"


def figures(shared: Path) -> Iterator[tuple[str, str]]:
    faults = [path for path in sorted(shared.glob("faults/notes/*.*")) if path.name != "README.md"]
    yield "Small notes that give their right value", _share([gives_its_right_value(path) for path in faults])
    real = [path for path in sorted(shared.glob("notes/*.md")) if path.name[:2] in NEXT_STEP_LINES]
    yield "Real notes whose next step is found", _share([_finds_the_next_step(path) for path in real])
