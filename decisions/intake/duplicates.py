"""Recognise a request that has been made before, so that it gets no second card and no second grant."""

from collections.abc import Sequence
from typing import Any

from django.db.models import Q

from decisions.lifecycle import transitions
from decisions.lifecycle.operation_keys import with_key
from handoffs.checks.screening import Screened
from handoffs.db import originals
from handoffs.db.compiled_queries import Batch, CompiledQuery, Param
from handoffs.db.lookups import find_handoff
from handoffs.db.transaction import UnitOfWork
from handoffs.digests import same_json
from handoffs.document import Kind
from handoffs.errors import Conflict
from handoffs.masks import unmasked
from handoffs.models import Handoff, Status, Task
from handoffs.models.handoffs import MAY_STAND, UNUSED

_STANDS = (
    Q(status=Status.PENDING)
    | Q(status=Status.REJECTED, settled_at__gt=Param("rejected_since"))
    | Q(status=Status.APPROVED, kind=Kind.ACTION, operation_state="", due_at__gt=Param("now"))
)
_SAME = Q(MAY_STAND, _STANDS, project=Param("project"), fingerprint=Param("fingerprint"))
_SAME_ON_TASK = CompiledQuery(lambda: Handoff.objects.filter(_SAME, task=Param("task")).values_list("id"))
_SAME_WITH_NO_TASK = CompiledQuery(lambda: Handoff.objects.filter(_SAME, names_task=False).values_list("id"))


def holder_of_key(screened: Screened, log: UnitOfWork) -> Handoff | None:
    """Find the action, on any task, that has this `operation_key` and is pending, approved or may have happened."""
    document = screened.document
    if document.kind != Kind.ACTION or not document.operation_key:
        return None
    holds = Q(status__in=(Status.PENDING, Status.APPROVED)) | ~Q(operation_state__in=UNUSED)
    key = unmasked(document.operation_key, screened.originals)
    # Ordering in SQL would make SQLite walk the whole project in that order.
    first = min(with_key(key, log).filter(holds), key=lambda row: row.seq, default=None)
    if first is None:
        return None
    if first.is_erased:
        state = "is done" if first.operation_state == "succeeded" else "may have happened"
        message = f"This `operation_key` belongs to handoff {first.pk}, which {state}. Its content was erased."
        raise Conflict("operation_key_reused", message, handoff=str(first.pk))
    if first.doc.tool != document.tool or not _has_same_arguments(screened, first, log):
        raise Conflict(
            "operation_key_reused",
            f"This `operation_key` belongs to handoff {first.pk}, which has another tool or other arguments.",
            handoff=str(first.pk),
        )
    return first


def _has_same_arguments(screened: Screened, first: Handoff, log: UnitOfWork) -> bool:
    known = [first.doc.arguments, *([first.outcome["arguments"]] if first.status == Status.APPROVED else [])]
    if any(same_json(screened.document.arguments, other) for other in known):
        return True
    if not log.project.masking_key or screened.copied_masks:
        return False
    # The two may have been masked under different settings.
    sent = unmasked(screened.document.arguments, screened.originals)
    return any(same_json(sent, unmasked(other, originals.of(log.project, first))) for other in known)


def read_same(batch: Batch, screened: Screened, task: Task | None, log: UnitOfWork) -> list[Sequence[Any]]:
    """Find the ids of handoffs with the same content on this task or, with no task, among those that named none."""
    given = {"project": log.project, "fingerprint": screened.fingerprint, "now": log.now}
    given["rejected_since"] = log.now - transitions.REJECTION_STANDS
    return batch.values(_SAME_ON_TASK, task=task, **given) if task else batch.values(_SAME_WITH_NO_TASK, **given)


def first_standing(ids: Sequence[Sequence[Any]], log: UnitOfWork) -> Handoff | None:
    """Return the oldest of these that is pending, approved and unused, or recently rejected."""
    same = filter(None, (find_handoff(log.project, id) for (id,) in ids))
    return min((each for each in same if not _has_lapsed(each, log)), key=lambda each: each.seq, default=None)


def _has_lapsed(handoff: Handoff, log: UnitOfWork) -> bool:
    """A rejection no longer stands once what caused it is gone: the policy, or the phase that was sent back."""
    outcome = handoff.outcome or {}
    if outcome.get("totals"):
        return True  # The total may have fallen since, so the request is judged again.
    if outcome.get("sent_back"):
        return bool(handoff.task.signoff_id) or handoff.task.phase != outcome["sent_back"]
    return bool(outcome.get("version", log.project.policy_version) != log.project.policy_version)
