"""The decisions that a handoff relies on, each with its recorded words."""

from dataclasses import dataclass

from decisions.models import Decision
from decisions.task_state import citations as stored
from handoffs import citations
from handoffs.models import Project
from handoffs.text import fold


@dataclass(frozen=True)
class Reliance:
    decision: Decision
    own_words: str  # what the sender wrote beside the ref, if that is not the decision's wording


def cited_and_claimed(texts: list[str], project: Project | None) -> tuple[list[Reliance], list[str]]:
    """Split a handoff's `decisions` into those that cite a recorded decision, and those that are only its claims."""
    read = [citations.read(text) for text in texts]
    refs = {citation.ref for citation in read if citation.ref}
    known = stored.load(project, refs) if project and refs else {}
    cited, claimed = [], []
    for text, citation in zip(texts, read, strict=True):
        if decision := known.get(citation.ref or ""):
            cited.append(Reliance(decision, "" if fold(citation.words) == fold(decision.wording) else citation.words))
        else:
            claimed.append(text)
    return cited, claimed
