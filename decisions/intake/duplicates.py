"""Recognising a request that has been made before, so that it gets no second card and no second grant."""

from django.db.models import Q

from decisions.lifecycle import transitions
from decisions.lifecycle.operation_keys import with_key
from handoffs.checks.screening import Screened
from handoffs.db.compiled_queries import CompiledQuery, Param
from handoffs.db.transaction import UnitOfWork
from handoffs.digests import same_json
from handoffs.document import Document, Kind
from handoffs.errors import Conflict
from handoffs.models import Handoff, Status, Task
from handoffs.models.handoffs import MAY_STAND, UNUSED

_STANDS = (
    Q(status=Status.PENDING)
    | Q(status=Status.REJECTED, settled_at__gt=Param("rejected_since"))
    | Q(status=Status.APPROVED, kind=Kind.ACTION, operation_state="", due_at__gt=Param("now"))
)
_SAME = Q(MAY_STAND, _STANDS, project=Param("project"), fingerprint=Param("fingerprint"))
_SAME_ON_TASK = CompiledQuery(lambda: Handoff.objects.filter(_SAME, task=Param("task_id")))
_SAME_WITH_NO_TASK = CompiledQuery(lambda: Handoff.objects.filter(_SAME, names_task=False))


def holder_of_key(document: Document, log: UnitOfWork) -> Handoff | None:
    """The action, on any task, that has this `operation_key` and is live or may have happened."""
    if document.kind != Kind.ACTION or not document.operation_key:
        return None
    holds = Q(status__in=(Status.PENDING, Status.APPROVED)) | ~Q(operation_state__in=UNUSED)
    # Ordering in SQL would make SQLite walk the whole project in that order.
    first = min(with_key(document.operation_key, log).filter(holds), key=lambda row: row.seq, default=None)
    if first is None:
        return None
    if first.task.erased_at:
        state = "is done" if first.operation_state == "succeeded" else "may have happened"
        message = f"This `operation_key` belongs to handoff {first.pk}, which {state}. Its content was erased."
        raise Conflict("operation_key_reused", message, handoff=str(first.pk))
    known = [first.doc.arguments, *([first.outcome["arguments"]] if first.status == Status.APPROVED else [])]
    if first.doc.tool != document.tool or not any(same_json(document.arguments, other) for other in known):
        raise Conflict(
            "operation_key_reused",
            f"This `operation_key` belongs to handoff {first.pk}, which has another tool or other arguments.",
            handoff=str(first.pk),
        )
    return first


def standing_repeat(screened: Screened, task: Task | None, log: UnitOfWork) -> Handoff | None:
    if screened.document.task_ref and task is None:
        return None
    found = (_SAME_ON_TASK if task else _SAME_WITH_NO_TASK).all(
        project=log.project,
        task_id=task.pk if task else None,
        fingerprint=screened.fingerprint,
        now=log.now,
        rejected_since=log.now - transitions.REJECTION_STANDS,
    )
    return next((handoff for handoff in found if not _has_lapsed(handoff, log)), None)


def _has_lapsed(handoff: Handoff, log: UnitOfWork) -> bool:
    """A rejection no longer stands once what caused it is gone: the policy, or the phase that was sent back."""
    outcome = handoff.outcome or {}
    if outcome.get("sent_back"):
        return bool(handoff.task.signoff_id) or handoff.task.phase != outcome["sent_back"]
    return bool(outcome.get("version", log.project.policy_version) != log.project.policy_version)
