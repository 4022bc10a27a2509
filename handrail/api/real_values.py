"""Puts the values behind masks back, in answers to a key that may run the handoff. Every other reader gets masks."""

from decisions.lifecycle import operations
from handoffs import models
from handoffs.db import originals
from handoffs.masks import Originals, has_masks, unmasked
from handrail.api.schemas import Handoff
from handrail.web.key_auth import ApiRequest


def for_caller(request: ApiRequest, row: models.Handoff) -> Originals:
    project = request.auth.project
    return originals.of(project, row) if project.masking_key and _may_run(request, row) else {}


def put_back(request: ApiRequest, row: models.Handoff, answer: Handoff) -> Handoff:
    is_live = row.status in (models.Status.PENDING, models.Status.APPROVED) and not row.observed
    if not (is_live and _may_run(request, row) and has_masks([row.document, row.outcome, row.attempts])):
        return answer
    project, document = request.auth.project, row.document
    known = originals.of(project, row)
    if row.kind != "action":
        # An adapter knows its waiting handoffs by the ids of their run. The rest is as the receiver will get it.
        if "run" in document and row.status == models.Status.PENDING:
            answer["document"] = document | {"run": unmasked(document["run"], known)}
        return answer
    answer["document"] = unmasked(document, known) | {name: document[name] for name in document.keys() & {"task_ref"}}
    answer["operation"] = unmasked(answer["operation"], known)
    if outcome := answer["outcome"]:
        approved = outcome["arguments"]
        is_lost = row.operation_state != "succeeded" and originals.covering(project, row, approved) is None
        # A client that skips `start`, which explains the loss, must still find no mask to run with.
        answer["outcome"] = outcome = outcome.copy()
        outcome["arguments"] = None if is_lost else unmasked(approved, known)
        outcome["allowed_next_action"] = unmasked(outcome["allowed_next_action"], known)
    return answer


def _may_run(request: ApiRequest, row: models.Handoff) -> bool:
    return request.auth.writes and operations.is_sender(row, request.auth.actor)
