"""Screen a document as its project wants: remove its secrets and, if the project masks, its personal data."""

from handoffs.checks.screening import Screened, screen
from handoffs.db import masking
from handoffs.db.lookups import stored_ref
from handoffs.document import Document
from handoffs.models import Project


def screen_in(project: Project, document: Document) -> Screened:
    if not project.masking_key:
        return screen(document)
    # An observed handoff permits nothing, so it is recorded even if the masking key is lost.
    masker = masking.any_masker(project) if document.observed else masking.masker_of(project)
    return screen(document.model_copy(update={"task_ref": stored_ref(project, document.task_ref)}), masker)
