"""Pair the two reports of a handoff that was both sent by an adapter and seen in a trace. Each is the other's twin."""

from collections.abc import Callable, Sequence
from datetime import datetime, timedelta
from functools import lru_cache
from typing import Any

from django.db.models import Q

from decisions.lifecycle import transitions
from handoffs.actors import SYSTEM
from handoffs.db.compiled_queries import Batch, CompiledQuery, Param, read_together
from handoffs.db.transaction import UnitOfWork
from handoffs.digests import digest
from handoffs.document import Document, Kind
from handoffs.models import Handoff, Project, Status, Task
from handoffs.models.handoffs import UNPAIRED
from handoffs.text import fold

# Twins may be NEAR apart in time if they share a task or a thread, and AT_ONCE apart if they share only their route.
NEAR = timedelta(minutes=10)
AT_ONCE = timedelta(seconds=5)
_WINDOW = 100
_SEPARATORS = dict.fromkeys(map(ord, " _-"))
_STOPPED = (Status.INCOMPLETE, Status.REJECTED, Status.EXPIRED)
# Without an order, PostgreSQL expects a match among the first rows of the table, and reads them all if there is none.
_ANY_UNPAIRED = CompiledQuery(
    lambda: (
        Handoff.objects.filter(UNPAIRED, project=Param("project"), unpaired=Param("route"))
        .order_by("occurred_at")
        .values_list("seq")[:1]
    )
)


def mark_unpaired(handoff: Handoff, *, traced: bool) -> None:
    """Set the fields by which a later report can find this unsaved handoff."""
    document = handoff.doc
    handoff.unpaired = _route(document, traced=traced)
    handoff.trace_id, handoff.thread_id, handoff.call_id = _ids(document)


def read_any_unpaired(batch: Batch, project: Project, document: Document, *, traced: bool) -> list[Sequence[Any]]:
    """Find out cheaply whether `best_match` could find anything."""
    route = _route(document, traced=not traced)
    return batch.values(_ANY_UNPAIRED, project=project, route=route) if route else []


def read_any_traced(batch: Batch, project: Project, documents: Sequence[Document]) -> Callable[[], bool]:
    """After the batch has run, the result says whether a trace has shown a possible twin of any of these."""
    routes = {_route(document, traced=True) for document in documents} - {""}
    found = [batch.values(_ANY_UNPAIRED, project=project, route=route) for route in routes]
    return lambda: any(found)


def any_traced(project: Project, documents: Sequence[Document]) -> bool:
    with read_together() as batch:
        found = read_any_traced(batch, project, documents)
    return found()


def find(document: Document, task: Task | None, *, traced: bool, log: UnitOfWork) -> Handoff | None:
    """Find the same handoff as reported by the other source. `traced` says whether this one comes from a trace."""
    route = _route(document, traced=not traced)
    may_exist = route and _ANY_UNPAIRED.values(project=log.project, route=route)
    return best_match(document, task, traced=traced, log=log) if may_exist else None


def best_match(document: Document, task: Task | None, *, traced: bool, log: UnitOfWork) -> Handoff | None:
    route = _route(document, traced=not traced)
    others = log.project.handoffs.filter(UNPAIRED, unpaired=route)
    stated = document.observed and document.occurred_at
    at = datetime.fromisoformat(document.occurred_at) if stated else log.now
    this = Handoff(task=task, status=Status.RECORDED, created_at=log.now, occurred_at=at)
    this.doc = document
    this.trace_id, this.thread_id, this.call_id = _ids(document)
    places = [Q(task=task)] if task else []
    for name in ("trace_id", "thread_id", "call_id"):
        if value := getattr(this, name):
            places.append(Q(**{name: value}) & ~Q(**{name: ""}))
    if abs(at - log.now) < timedelta(days=365):  # any date may be stated, even one that nothing can be added to
        places.append(Q(occurred_at__range=(at - AT_ONCE, at + AT_ONCE)))
    nearby = {other.pk: other for place in places for other in others.filter(place).order_by("-occurred_at")[:_WINDOW]}
    scored = [(_likeness(this, other) if traced else _likeness(other, this), other) for other in nearby.values()]
    best = max(((score, -other.seq, other) for score, other in scored if score), key=lambda row: row[:2], default=None)
    return log.handoff(best[2]) if best else None


def pair_off(handoff: Handoff, *, traced_as: str = "") -> None:
    handoff.unpaired, handoff.traced_as = "", traced_as
    handoff.save(update_fields=["unpaired", "traced_as"])


def replace(twin: Handoff, handoff: Handoff, *, log: UnitOfWork) -> None:
    """Supersede what a trace showed with an adapter's report of it. The event log keeps both."""
    pair_off(twin)
    twin.superseded_by = handoff.pk
    reason = f"An adapter reported this same handoff, as handoff {handoff.number} of {handoff.task.ref}."
    transitions.cancel(twin, Status.SUPERSEDED, by=SYSTEM, reason=reason, log=log)


def _route(document: Document, *, traced: bool) -> str:
    if document.kind not in (Kind.TRANSFER, Kind.DELEGATION) or not document.receiver:
        return ""
    return _route_key(document.sender, document.receiver, traced)


@lru_cache(1024)
def _route_key(sender: str, receiver: str, traced: bool) -> str:
    # A tool's name turns `Research Agent` into `research_agent`.
    names = [fold(name).translate(_SEPARATORS) for name in (sender, receiver)]
    return digest([traced, *names])[:32]


def _ids(document: Document) -> tuple[str, str, str]:
    run = document.run
    call_id = str(run.fields.get("call_id") or run.fields.get("callId") or "")
    # OpenAI Agents has trace ids of its own, which no span carries.
    trace_id = run.trace_id.lower() if len(run.trace_id) == 32 else ""
    return trace_id, fold(run.thread_id)[:200], call_id[:200]


def _likeness(traced: Handoff, reported: Handoff) -> tuple[bool, bool, bool, bool, timedelta] | None:
    """Return None if these are different handoffs. Otherwise return a score: the greater, the surer the match."""
    call, trace, thread = (
        getattr(traced, name) == getattr(reported, name) if getattr(traced, name) and getattr(reported, name) else None
        for name in ("call_id", "trace_id", "thread_id")
    )
    went_ahead = reported.status not in _STOPPED
    if call is False or not (call or went_ahead):
        return None
    gap = _gap(traced.occurred_at, reported)
    # A report that states no time can be placed only by when it came.
    states_time = reported.doc.observed and reported.doc.occurred_at
    is_near = gap <= NEAR or (not states_time and _gap(traced.created_at, reported) <= NEAR)
    together = bool(thread) or (traced.task_id is not None and traced.task_id == reported.task_id)
    if trace is not None:
        is_same = trace or bool(call and together)  # a resumed run goes on in a new trace
    elif together:
        is_same = bool(call) or is_near
    else:
        names_no_task = traced.doc.run.fields.get("grouped_by") in ("trace", "team")
        is_same = names_no_task and (is_near if call else bool(reported.doc.run.framework) and gap <= AT_ONCE)
    return (bool(trace), together, bool(call), went_ahead, -gap) if is_same else None


def _gap(moment: datetime, handoff: Handoff) -> timedelta:
    """Return how far this moment is from the period between the handoff's arrival and its verdict."""
    return max(handoff.occurred_at - moment, moment - (handoff.settled_at or handoff.occurred_at), timedelta())
