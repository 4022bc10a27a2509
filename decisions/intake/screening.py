"""Screen a document as its project wants: remove its secrets and, if the project masks, its personal data."""

from dataclasses import dataclass, field

from decisions.lifecycle.checking import EarlyCheck
from decisions.policy import display
from handoffs.actors import Actor
from handoffs.checks.screening import Screened, screen
from handoffs.compare.loops import vocabulary
from handoffs.compare.progress import steps
from handoffs.db import masking
from handoffs.db.lookups import stored_ref
from handoffs.document import Document, Kind
from handoffs.models import Project


@dataclass(frozen=True)
class Prepared:
    """A handoff, with all the work done on it that needs no lock."""

    screened: Screened
    reading: steps.Reading | None
    early_check: EarlyCheck | None = None  # only a batch has read the contracts by now
    headline: str = field(init=False)
    vocabulary: str = field(init=False)

    def __post_init__(self) -> None:
        document = self.screened.document
        words = vocabulary(document) if document.kind in (Kind.TRANSFER, Kind.DELEGATION) else ""
        vars(self).update(headline=display.headline_of(document), vocabulary=words)


def prepare(project: Project, document: Document, *, by: Actor, observed: bool = False) -> Prepared:
    """Screen the handoff, and read its text for signs of progress."""
    return prepare_screened(screen_as_sent(project, document, by=by, observed=observed))


def prepare_screened(screened: Screened, early_check: EarlyCheck | None = None) -> Prepared:
    return Prepared(screened, steps.read(screened.document), early_check)


def screen_as_sent(project: Project, document: Document, *, by: Actor, observed: bool = False) -> Screened:
    """Name the sender, check hashes, remove secrets and mask."""
    sender = by.speaking_as(document.sender)
    if sender != document.sender or (observed and not document.observed):
        document = document.model_copy(update={"sender": sender, "observed": observed or document.observed})
    return screen_in(project, document)


def screen_in(project: Project, document: Document) -> Screened:
    if not project.masking_key:
        return screen(document)
    # An observed handoff permits nothing, so it is recorded even if the masking key is lost.
    masker = masking.any_masker(project) if document.observed else masking.masker_of(project)
    return screen(document.model_copy(update={"task_ref": stored_ref(project, document.task_ref)}), masker)
