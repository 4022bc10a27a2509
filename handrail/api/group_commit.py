"""Write handoffs that arrived in separate requests with one lock and one commit, as those of a batch are written.

This only saves time. Each is answered as it would have been alone, and only after the commit. Whatever is unusual, such
as a retry, is left to the route's own code.
"""

import logging
from dataclasses import dataclass
from functools import partial
from itertools import compress

from django.db import Error

from decisions.intake.batches import Entry, Submit, in_one_transaction
from decisions.intake.screening import prepare_screened, screen_as_sent
from handoffs import models
from handoffs.checks.screening import Screened
from handoffs.db import statements
from handoffs.db.transaction import UnitOfWork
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
    is_judging = True  # rather than taking the lock or committing

    def judge(log: UnitOfWork, submit_entries: Submit[Answer]) -> list[Answer | Refused | None]:
        nonlocal is_judging
        is_judging = True
        are_new = idempotency.are_unused(log.project, [each.key for each in group])
        judged = iter(submit_entries(list(compress(entries, are_new))))
        log.flush()
        statements.send_held_writes()
        is_judging = False
        return [next(judged) if is_new else None for is_new in are_new]

    try:
        entries = [_entry(each) for each in group]
        is_judging = False
        return in_one_transaction(project_id, judge)
    except Exception as error:
        if not is_judging:
            raise  # A failure to take the lock or to commit is no one request's fault, so all of them get it.
        if not isinstance(error, Error):
            logger.exception("A group of handoffs failed, so each is submitted alone.")
        return [None] * len(group)  # All was rolled back. Alone, only the request that is at fault will fail.


def _entry(sent: _Sent) -> Entry[Answer]:
    return Entry(prepare_screened(sent.screened), sent.request.auth.actor, partial(_answer, sent))


def _answer(sent: _Sent, handoff: models.Handoff, is_new: bool) -> Answer:
    if sent.key:
        idempotency.keep(sent.request.auth.project, sent.key, handoff.pk)
    return serializers.handoff(sent.request, handoff), is_new
