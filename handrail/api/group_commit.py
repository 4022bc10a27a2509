"""Write handoffs that arrived in separate requests with one lock and one commit, as those of a batch are written.

This only saves time. Each is answered as it would have been alone, and only after the commit. Whatever is unusual, such
as a retry, is left to the route's own code.
"""

import logging
from dataclasses import dataclass
from functools import partial

from django.db import Error

from decisions.intake.batches import Entry, submit_entries
from decisions.intake.screening import Prepared, prepare_screened, screen_as_sent
from handoffs import models
from handoffs.checks.screening import Screened
from handoffs.db.transaction import UnitOfWork, project_transaction
from handoffs.document import Document
from handoffs.errors import Refused
from handrail.api import idempotency, serializers, submitting
from handrail.api.schemas import Handoff
from handrail.web import grouping
from handrail.web.key_auth import ApiRequest

logger = logging.getLogger(__name__)
Answer = tuple[Handoff, bool]  # the handoff, and whether it is new


@dataclass(frozen=True)
class _Sent:
    request: ApiRequest
    screened: Screened
    key: idempotency.Key | None


class _Undone(Exception):
    """Rolls back a group that has failed. Its requests then go alone, so that only the one at fault fails."""


def submit(request: ApiRequest, document: Document) -> Answer | None:
    """Submit the handoff with the others of its request's group. Return None if it must be submitted alone."""
    if not grouping.is_in_group() or idempotency.is_known_by_content(request):
        return None
    project = request.auth.project
    screened = screen_as_sent(project, document, by=request.auth.actor)
    key = idempotency.key_of(request, body=lambda: submitting.identity_of(document, screened))
    outcome = grouping.together(_write, project.pk, _Sent(request, screened, key))
    if isinstance(outcome, Refused):
        raise outcome
    return outcome


def _write(project_id: int, group: list[_Sent]) -> list[Answer | Refused | None]:
    prepared = [prepare_screened(each.screened) for each in group]
    try:
        # An error in taking the lock or in committing is not one request's fault, so all of them get it.
        with project_transaction(project_id) as log:
            try:
                return _judge(group, prepared, log)
            except Exception as error:
                if not isinstance(error, Error):
                    logger.exception("A group of handoffs failed, so each is submitted alone.")
                raise _Undone from error
    except _Undone:
        return [None] * len(group)


def _judge(group: list[_Sent], prepared: list[Prepared], log: UnitOfWork) -> list[Answer | Refused | None]:
    are_new = idempotency.are_unused(log.project, [each.key for each in group])
    entries = [
        Entry(item, sent.request.auth.actor, partial(_answer, sent))
        for sent, item, is_new in zip(group, prepared, are_new, strict=True)
        if is_new
    ]
    judged = submit_entries(entries, log=log)
    return [judged.pop(0) if is_new else None for is_new in are_new]


def _answer(sent: _Sent, handoff: models.Handoff, is_new: bool) -> Answer:
    if sent.key:
        idempotency.keep(sent.request.auth.project, sent.key, handoff.pk)
    return serializers.handoff(sent.request, handoff), is_new
