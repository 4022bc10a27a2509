"""Keeps the values behind a handoff's masks, encrypted, for as long as the handoff may be judged, run or replayed."""

import json
from datetime import timedelta
from typing import Any

from django.db.models import Q

from handoffs import clock
from handoffs.db.transaction import UnitOfWork
from handoffs.document import Kind
from handoffs.encryption import MissingKey, decrypt, encrypt
from handoffs.masks import Originals, masks_in
from handoffs.models import Handoff, OriginalValues, Project, Status, Task, TaskState

_BATCH = 500


def of(project: Project, handoff: Handoff) -> Originals:
    """Return the originals, or none if they are gone or cannot be decrypted. Each instance reads them once."""
    if not project.masking_key:
        return {}
    if handoff.originals is None:
        try:
            handoff.originals = _read(handoff)
        except MissingKey:
            handoff.originals = {}
    return handoff.originals


def covering(project: Project, handoff: Handoff, value: Any) -> Originals | None:
    """Return originals for every mask in a part of the handoff, or None if one is missing."""
    if not (project.masking_key and (masks := set(masks_in(value)))):
        return {}
    found = of(project, handoff)
    return found if masks <= found.keys() else None


def _read(handoff: Handoff) -> dict[str, Any]:
    stored = OriginalValues.objects.filter(pk=handoff.pk).values_list("encrypted", flat=True).first()
    return json.loads(decrypt(stored)) if stored else {}


def insert(handoff: Handoff) -> None:
    if handoff.originals and handoff.status in (Status.PENDING, Status.APPROVED):
        _row(handoff, handoff.originals).save(force_insert=True)


def add(handoff: Handoff, more: Originals) -> None:
    """Keep those of an edit or a result too. Call this under the project's lock."""
    try:
        known = _read(handoff)
    except MissingKey:
        return  # What is stored must stay as it is, since its key may be found again.
    handoff.originals = known | dict(more)
    if handoff.originals != known:
        row = _row(handoff, handoff.originals)
        row.save(update_fields=["encrypted"] if known else None)


def _row(handoff: Handoff, originals: Originals) -> OriginalValues:
    encrypted = encrypt(json.dumps(originals))
    return OriginalValues(
        handoff_id=handoff.pk, project_id=handoff.project_id, task_id=handoff.task_id, encrypted=encrypted
    )


def expire_later(handoff: Handoff, log: UnitOfWork) -> None:
    """An action that has succeeded keeps them for a while, because a resumed run asks again and is given its result."""
    if log.project.masking_key:
        until = log.now + timedelta(minutes=log.project.approval_minutes)
        OriginalValues.objects.filter(pk=handoff.pk, expires_at=None).update(expires_at=until)


def drop_unneeded(task: Task, log: UnitOfWork) -> None:
    """Every write runs this for the tasks that it changed, so no way of ending a handoff can leave its originals."""
    if not log.project.masking_key:
        return
    needed = Q(handoff__status=Status.PENDING) | Q(handoff__status=Status.APPROVED, handoff__kind=Kind.ACTION)
    if task.last_transfer_id and not task.owner and task.state != TaskState.CLOSED:
        needed |= Q(handoff=task.last_transfer_id)  # It is checked again for the agent that claims it.
    rows = OriginalValues.objects.filter(task=task)
    (rows if task.erased_at else rows.exclude(needed)).delete()


def run_due() -> bool:
    due = OriginalValues.objects.filter(expires_at__lte=clock.now())
    if ids := list(due.values_list("pk", flat=True)[:_BATCH]):
        due.filter(pk__in=ids).delete()
    return False  # No page shows them, so nothing needs to be refreshed.
