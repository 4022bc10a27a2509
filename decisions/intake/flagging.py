"""Finding what came before a handoff, for the flags that compare."""

from collections.abc import Iterable, Iterator

from decisions.models import DecisionStatus
from decisions.proposals import proposals
from handoffs.checks.screening import Screened
from handoffs.compare import drift
from handoffs.compare.drift import Flag
from handoffs.compare.matching import Statements
from handoffs.db.compiled_queries import CompiledQuery, Param
from handoffs.db.lookups import handoff_of
from handoffs.document import Kind
from handoffs.models import Handoff, Status
from handoffs.models.handoffs import OBSERVED_TRANSFER

ATTEMPTS = 5
_OBSERVED_BEFORE = CompiledQuery(
    lambda: (
        Handoff.objects.filter(OBSERVED_TRANSFER, task=Param("task"), occurred_at__lte=Param("at"))
        .only("number", "stored_terms")
        .order_by("-occurred_at", "-number")[:1]
    )
)


def raise_flags(handoff: Handoff, screened: Screened, delegation: Handoff | None = None) -> None:
    """Flag a handoff that is about to be saved. An incomplete one is compared with nothing."""
    document, task = handoff.doc, handoff.task
    groups: list[Iterable[Flag]] = [drift.removed_secrets(screened.removed)]
    if handoff.status != Status.INCOMPLETE:
        before = _transfer_before(handoff)
        handoff.follows = before.pk if before else None
        if before:
            groups.append(_dropped_constraints(handoff, before))
        if handoff.kind == Kind.TRANSFER and not handoff.observed:
            groups.append(_dropped_questions(handoff, before))
        asked = delegation or before
        if asked and not handoff.observed and asked.receiver in (handoff.sender, ""):
            groups.append(drift.missing_outputs(document, asked.obligations.expected_outputs, asked.number))
        groups.append(drift.changed_brief(document, goal=task.goal, acceptance=task.acceptance))
        if document.decisions:
            groups.append(drift.unrecorded_decisions(document, _decided(handoff)))
        groups.append(drift.failed_checks(document))
    for flag in (flag for group in groups for flag in drift.bounded(group)):
        handoff.flag(flag.code, flag.message, **flag.details)


def _transfer_before(handoff: Handoff) -> Handoff | None:
    task = handoff.task
    if handoff.kind != Kind.TRANSFER:
        return None
    if not handoff.observed:
        return handoff_of(task, task.last_transfer_id) if task.last_transfer_id else None
    if not handoff.obligations.constraints:
        return None  # nobody captured them, which is not the sender's fault
    return _OBSERVED_BEFORE.first(task=task, at=handoff.occurred_at)


def _dropped_constraints(handoff: Handoff, before: Handoff) -> Iterator[Flag]:
    own, earlier = handoff.obligations.constraints, before.obligations.constraints
    flags = list(drift.dropped_constraints(handoff.doc, own, earlier, before.number)) if own != earlier else []
    if flags and not handoff.observed:
        # One that a person has lifted, or made a rule, is meant to go.
        standing = Statements(handoff.task.constraints.filter(lifted_at=None).values_list("text", flat=True))
        flags = [flag for flag in flags if standing.find(flag.details["text"]) is not None]
    yield from flags


def _dropped_questions(handoff: Handoff, before: Handoff | None) -> list[Flag]:
    task, earlier = handoff.task, [before] if before else []
    if handoff.number - 1 > (since := before.number if before else 0):
        attempts = task.handoffs.filter(
            status=Status.INCOMPLETE, kind=Kind.TRANSFER, sender=handoff.sender, number__gt=since
        )
        earlier += attempts.order_by("-number")[:ATTEMPTS]
    ends = [end for other in earlier for end in drift.loose_ends(other.doc, other.number)]
    if not ends:
        return []
    closed = task.findings.filter(state__in=("answered", "passed", "failed"), number__gte=since).order_by("-number")
    settled = [*closed.values_list("text", flat=True)[:500], *(t for ts in _decided(handoff).values() for t in ts)]
    flags, handoff.obligations.answers = drift.follow_up(handoff.doc, ends, settled)
    return flags


def _decided(handoff: Handoff) -> dict[str, list[str]]:
    in_force = proposals.in_scope(handoff.project, handoff.task).filter(status=DecisionStatus.APPROVED)
    return {decision.ref: [decision.wording, decision.text] for decision in in_force}
