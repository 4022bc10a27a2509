"""Collects a briefing's items from the database. Every query is bounded, however long the task is."""

from collections import Counter
from collections.abc import Iterator
from copy import copy
from dataclasses import replace
from datetime import datetime

from django.db.models import Count, Exists, F, OuterRef, Subquery, Window
from django.db.models.functions import RowNumber

from decisions.briefings import people
from decisions.briefings.model import MOST, Briefing, Item, Priority
from decisions.cards.storage import card_of
from decisions.lifecycle import assessment
from decisions.models import DecisionStatus, Review, ReviewKind, ReviewState
from decisions.proposals import proposals
from decisions.task_state import constraints, findings
from handoffs import citations
from handoffs.contracts.values import in_words
from handoffs.db.compiled_queries import CompiledQuery, Param
from handoffs.db.lookups import handoff_of
from handoffs.document import Artifact, Kind
from handoffs.models import Finding, Handoff, Project, Status, Task, TaskState
from handoffs.models.handoffs import STANDING
from handoffs.parsing.keys import other_fields
from handoffs.text import fold, opening, shorten

_OPERATIONS = {
    "succeeded": "done, so do not repeat it",
    "started": "started, with no result yet",
    "in_doubt": "in doubt, so do not repeat it",
    "failed": "failed",
    "did_not_happen": "did not happen",
}
_SECTION_OF = {"open": "open_questions", "passed": "checks", "failed": "checks", "not_performed": "checks"}
_PRUNED = (
    "This task was idle for a long time, and its earlier content was pruned. What was said, reported and constrained "
    "then is no longer known. Decisions in force and the operations listed here still stand."
)

# Agents ask for a briefing before each call of their model, so its simplest queries are compiled once.
_LATEST = Handoff.objects.filter(task=Param("task")).order_by("-number")
_RETURNS = CompiledQuery(lambda: _LATEST.filter(kind=Kind.RETURN, status__in=STANDING)[:10])
_STARTED = CompiledQuery(lambda: _LATEST.exclude(operation_state="")[:MOST])
_OPEN_CARDS = Review.objects.filter(task=Param("task"), state=ReviewState.OPEN).order_by("seq")
_OPEN_QUESTIONS = CompiledQuery(lambda: _OPEN_CARDS.filter(kind=ReviewKind.QUESTION)[:MOST])


def for_project(project: Project) -> Briefing:
    tasks = project.tasks.filter(state=TaskState.OPEN).order_by("-updated_at")
    latest = list(tasks[:50])
    notes = project.handoffs.in_bulk([task.last_note_id for task in latest if task.last_note_id])
    items = [*_pauses(project, None), *_decisions(project, None)]
    for task in latest:
        note = notes.get(task.last_note_id)
        facts = {"task_ref": task.ref, "owner": task.owner, "left_off": note.headline if note else ""}
        items.append(Item("tasks", task.goal or task.ref, at=task.updated_at, facts=facts))
    return Briefing({"project": project.slug}, items, +Counter(tasks=tasks.count() - len(latest)))


def for_task(task: Task, *, agent: str = "", assuming: Handoff | None = None) -> Briefing:
    """Build a task's briefing.

    `agent` limits the allowed action to that agent's. `assuming` is a pending handoff to preview as if it were
    approved.
    """
    if task.erased_at:
        about = {"project": task.project.slug, "task_ref": task.ref, "state": task.state, "erased": True}
        gone = Item("goal", "An admin erased this task's content. Nothing more may be done on it.")
        return Briefing(about | dict.fromkeys(("owner", "phase", "handoff")), [gone], Counter())
    assuming = _as_if_approved(assuming) if assuming else None
    takes_over = assuming if assuming and assuming.kind == Kind.TRANSFER else None
    owner = takes_over.receiver if takes_over else task.owner
    transfer = takes_over or (handoff_of(task, task.last_transfer_id) if task.last_transfer_id else None)
    is_open, agent = task.state == TaskState.OPEN, task.spelling_of(agent)
    is_delegate = bool(agent) and owner not in (agent, "")
    rows = task.handoffs.filter(awaits_return=True, observed=False).order_by("-number")
    rows = rows.filter(receiver__in=(agent, "")) if is_delegate else rows
    delegations = list(rows[:MOST])[::-1]
    left_out = Counter(delegations=rows.count() - MOST if len(delegations) == MOST else 0)
    delegations += [assuming] if assuming and assuming.kind == Kind.DELEGATION else []
    own_parts = list(delegations) if is_delegate else []
    mandate = transfer if takes_over or not task.mandate_ended else None
    if is_delegate:
        mandate = delegations.pop() if delegations else None

    decided = list(_decisions(task.project, task))
    items = [
        *_pauses(task.project, task),
        *decided,
        *([Item("left_off", _PRUNED, at=task.pruned_at)] if task.pruned_seq else []),
        *_left_off(task, in_force={item.facts["ref"] for item in decided if item.section != "proposals"}),
        *([Item("goal", task.goal)] if task.goal else []),
        *(Item("plan", text) for text in task.plan),
        *(_mandate(mandate) if mandate and is_open else ()),
        *(_delegated(handoff) for handoff in delegations if is_open),
        *(Item("acceptance", text) for text in _acceptance(task, mandate)),
        *(item for handoff in dict.fromkeys([transfer, mandate]) if handoff for item in _handed_over(handoff)),
        *_constraints(task, takes_over, own_parts),
        *people.verdicts(task, left_out),
        *people.revocations(task),
        *_findings(task, assuming, left_out),
        *_reports(task),
        *_waiting(task, assuming),
        *_operations(task),
    ]
    header = {
        "project": task.project.slug,
        "task_ref": task.ref,
        "state": task.state,
        "owner": owner or None,
        "phase": task.phase or None,
        "handoff": str(mandate.pk) if mandate and is_open else None,
    }
    return Briefing(header, items, +left_out)


def _pauses(project: Project, task: Task | None) -> Iterator[Item]:
    """Yield the pauses that could cover this task's work. Another agent's counts too, since it can be handed work."""
    for pause in project.standing_pauses:
        if task is None or fold(pause.task) in ("", task.folded_ref):
            facts = {"id": pause.id, "reason": pause.reason}
            yield Item("pauses", pause.scope, pause.actor["name"], datetime.fromisoformat(pause.at), facts)


def _decisions(project: Project, task: Task | None) -> Iterator[Item]:
    statuses = (DecisionStatus.APPROVED, DecisionStatus.PROPOSED)
    for row in proposals.in_scope(project, task).filter(status__in=statuses):
        if row.status == DecisionStatus.PROPOSED:
            yield Item("proposals", row.text, row.proposed_by["name"], row.proposed_at, {"ref": row.ref})
        else:
            facts = {"ref": row.ref, "reason": "" if row.rule else row.reason}
            yield Item("rules" if row.rule else "decisions", row.wording, row.decided_by["name"], row.decided_at, facts)


def _left_off(task: Task, in_force: set[str]) -> Iterator[Item]:
    if task.last_note_id:
        note = handoff_of(task, task.last_note_id)
        since = task.handoff_count - note.number
        facts = {"note": f"{since} later handoff{'s' * (since > 1)}" if since else ""}
        if task.last_operation_at and task.last_operation_at > note.occurred_at:
            facts = {"note": "possibly out of date: an operation has finished since"}
        yield Item("left_off", note.doc.summary or note.headline, note.sender, note.occurred_at, facts)
        yield from _fields(note)
        # A note's constraints and decisions bind nobody, since notes are not reviewed, but the next agent should know
        # of them.
        lifted = set(constraints.lifted_among(task, note.doc.constraints))
        claims = {
            "the note's constraint": [text for text in note.doc.constraints if text not in lifted],
            "said to be decided, unconfirmed": [
                text for text in note.doc.decisions if (ref := citations.read(text).ref) is None or ref in in_force
            ],
        }
        for kind, texts in claims.items():
            for text in texts:
                yield Item("handed_over", text, note.sender, note.occurred_at, {"kind": kind}, Priority.CLAIMED)
        yield from (
            Item("reports", item.path, note.sender, note.occurred_at, {"kind": "file", **_how_to_read(item, note)})
            for item in note.doc.artifacts
        )


def _as_if_approved(pending: Handoff) -> Handoff:
    """Return the pending handoff, or a copy with its card's edit applied if there is one."""
    card = card_of(pending)
    if card is None or not card.edit:
        return pending
    edited = copy(pending)
    edited.doc, edited.obligations = (
        pending.doc.model_copy(update=card.edit),
        assessment.assess(card.project, pending, card.edit).obligations,
    )
    edited.outcome = {"by": "people", "edited": True}
    return edited


def _constraints(task: Task, takes_over: Handoff | None, own_parts: list[Handoff]) -> Iterator[Item]:
    """Yield the task's standing constraints, then any that only this agent's delegations add, without repeats."""
    rows = constraints.standing(task) + (constraints.added_by(takes_over) if takes_over else [])
    yield from (Item("constraints", row.text, row.handoff.sender) for row in rows)
    senders = {text: part.sender for part in own_parts for text in part.obligations.constraints}
    new = constraints.new_for_a_part(constraints.load_known(task, list(senders)), list(senders)) if senders else []
    yield from (Item("constraints", text, senders[text]) for text in new)


def _mandate(handoff: Handoff) -> Iterator[Item]:
    outcome = handoff.outcome or {"by": "people", "edited": False}
    how = "allowed by policy" if outcome["by"] != "people" else "approved by a person"
    how = "under a person's standing approval" if outcome.get("standing") else how
    how = "as a person edited it" if outcome["edited"] else how
    how += "; a delegation, which permits no outside action" if handoff.kind == Kind.DELEGATION else ""
    yield Item("allowed_next_action", handoff.next_action, facts={"to": handoff.receiver, "note": how})
    yield from (Item("expected_outputs", glob) for glob in handoff.obligations.expected_outputs)
    yield from (
        Item("probes", probe.question, facts={"field": name}) for name, probe in handoff.obligations.probes.items()
    )


def _delegated(handoff: Handoff) -> Item:
    return Item("delegations", handoff.next_action, handoff.sender, handoff.occurred_at, {"to": handoff.receiver})


def _acceptance(task: Task, mandate: Handoff | None) -> list[str]:
    """Return the acceptance checks of the task and its phase. A delegation can add its own, but a transfer cannot."""
    own = mandate.doc.acceptance if mandate and mandate.kind == Kind.DELEGATION else []
    of_phase = task.phase_list[task.phase_index].acceptance if task.phase else []
    return list(dict.fromkeys([*task.acceptance, *of_phase, *own]))


def _handed_over(handoff: Handoff) -> Iterator[Item]:
    document = handoff.doc

    def item(kind: str, text: str, *details: str) -> Item:
        facts = {"kind": kind, "detail": shorten(", ".join(filter(None, details)), 400)}
        return Item("handed_over", text, facts=facts)

    said = {"summary": document.summary, "reason": document.reason, "return when": document.return_when}
    yield from (item(kind, text) for kind, text in said.items() if text)
    yield from _fields(handoff)
    for source in document.sources:
        version = source.version and f"version {source.version}"
        yield item("source", source.ref, version, source.proves, "access not checked" * (source.access != "ok"))
    for found in document.artifacts:
        entry = item("artifact", found.path, found.summary, found.url)
        yield replace(entry, facts=entry.facts | _how_to_read(found, handoff))
    for seen in document.observations:
        yield item("observation", seen.finding, "" if seen.confidence is None else f"confidence {seen.confidence}")


def _how_to_read(artifact: Artifact, handoff: Handoff) -> dict[str, str]:
    """Return the facts with which an agent can read an artifact, or none if Handrail has no copy of it."""
    has_file = artifact.file in handoff.obligations.files
    if not (has_file or artifact.content):
        return {}
    note = f"read it with read_artifact, handoff_id {handoff.pk}" + (f", or download {artifact.file}" * has_file)
    return {"handoff_id": str(handoff.pk), "file": artifact.file * has_file, "note": note}


def _fields(handoff: Handoff) -> Iterator[Item]:
    """Yield the handoff's `state` and `fields`. For a note, these are the sections that fit no other field."""
    document, constraints = handoff.doc, set(handoff.obligations.constraints)
    section, at = ("reports", handoff.occurred_at) if handoff.kind == Kind.NOTE else ("handed_over", None)
    for name, value in {**document.state, **other_fields(document)}.items():
        if (text := f"{name}: {in_words(value)}") not in constraints:
            yield Item(section, text, handoff.sender if at else "", at, name=name)


def _findings(task: Task, assuming: Handoff | None, left_out: Counter[str]) -> Iterator[Item]:
    stands = Exists(task.handoffs.filter(number=OuterRef("number"), status__in=STANDING))
    ranked = (
        task.findings.filter(stands)
        .exclude(state="answered")
        .annotate(
            rank=Window(RowNumber(), partition_by="state", order_by=[F("number").desc(), "position"]),
            total=Window(Count("id"), partition_by="state"),
        )
    )
    stored = list(ranked.filter(rank__lte=MOST))
    for state, total in {row.state: row.total for row in stored}.items():
        if state not in ("planned", "awaiting_approval"):
            left_out[_SECTION_OF.get(state, state)] += max(0, total - MOST)
    rows: dict[str, Finding] = {row.key: row for row in stored}
    rows |= {row.key: row for row in (findings.reported_in(assuming) if assuming else ())}
    ordered = sorted(rows.values(), key=lambda row: (row.number, row.position))
    # An agent's newer list of plans takes the place of its older ones.
    newest = {(row.state, row.agent): row.number for row in ordered if row.state in ("planned", "awaiting_approval")}
    for row in ordered:
        if row.number == newest.get((row.state, row.agent), row.number):
            section = _SECTION_OF.get(row.state, row.state)
            facts = {"result": row.state if section == "checks" else "", "detail": shorten(row.detail, 400)}
            yield Item(section, row.text, row.agent, row.at, facts)


def _reports(task: Task) -> Iterator[Item]:
    for handoff in reversed([each for each in _RETURNS.all(task=task) if not each.is_erased]):
        yield Item(
            "reports",
            handoff.doc.summary or opening(handoff.next_action, 240) or handoff.headline,
            handoff.sender,
            handoff.occurred_at,
        )
        for artifact in handoff.doc.artifacts[:MOST]:
            if how := _how_to_read(artifact, handoff):
                yield Item("reports", artifact.path, handoff.sender, handoff.occurred_at, {"kind": "file", **how})


def _waiting(task: Task, assuming: Handoff | None) -> Iterator[Item]:
    edits = Review.objects.filter(handoff=OuterRef("pk"), kind=ReviewKind.HANDOFF).values("edit")
    pending = task.handoffs.filter(status=Status.PENDING).defer("document").annotate(edit=Subquery(edits))
    for handoff in reversed(pending.order_by("-number")[:MOST]):
        if handoff != assuming:
            asked = opening((handoff.edit or {}).get("allowed_next_action", ""), 240) or handoff.headline
            facts = {"note": f"a pending {handoff.kind}: not allowed yet"}
            yield Item("awaiting_approval", asked, handoff.sender, handoff.occurred_at, facts)
    for review in _OPEN_QUESTIONS.all(task=task):
        facts = {"note": "waits for a person"}
        yield Item("open_questions", review.detail["question"], review.detail["asked_by"], review.opened_at, facts)


def _operations(task: Task) -> Iterator[Item]:
    for handoff in reversed(_STARTED.all(task=task)):
        operation = handoff.operation or {}
        result = "" if operation["result"] is None else shorten(in_words(operation["result"]), 400)
        has_arguments = handoff.status == Status.APPROVED and not handoff.is_erased
        allowed = shorten(in_words(handoff.outcome["arguments"]), 400) if has_arguments else ""
        facts = {"kind": _OPERATIONS[operation["state"]], "note": f"attempt {operation['attempt']}", "detail": result}
        yield Item("operations", f"{handoff.doc.tool} {allowed}".strip(), handoff.sender, handoff.occurred_at, facts)
