"""Erases a project-wide decision or proposal. One that was made for a task is erased with that task."""

from django.db.models import Q

from decisions import seals
from decisions.audit.erase import project_events, rows
from decisions.audit.erase.blanks import blank
from decisions.audit.verify import Break, verify_decision
from decisions.models import Decision, DecisionStatus, Review
from decisions.proposals import proposals
from handoffs.actors import Actor
from handoffs.db.transaction import project_transaction
from handoffs.events import types_that_verify
from handoffs.models import Event, Project
from handoffs.projects.roles import require_admin


def erase_decision(decision: Decision, *, by: Actor) -> None:
    """Withdraw it if it is in force or waiting, and erase its words, its card's and those of its events."""
    # No index leads to its events, so most are found before the lock is taken.
    head = Project.objects.values_list("last_seq", flat=True).get(pk=decision.project_id)
    seqs = _events_of(decision, seq__lte=head)
    with project_transaction(decision.project_id) as log:
        require_admin(log.project, by, "erase a decision")
        decision = log.project.decisions.get(pk=decision.pk, task=None)
        if decision.ref in erased_refs(log.project):
            return
        if decision.status in (DecisionStatus.PROPOSED, DecisionStatus.APPROVED):
            proposals.end(decision, DecisionStatus.WITHDRAWN, by=by, reason=f"{by.name} erased it.", log=log)
        log.flush()
        seqs += _events_of(decision, seq__gt=head)
        was_intact = _is_intact(decision, seqs)
        card = decision.reviews.get()
        _blank_rows(decision, card)

        def without_content(event: Event) -> dict[str, object]:
            return blank(event.data) | ({"seal": seals.of_card(card)} if "seal" in event.data else {})

        events = log.project.events.filter(seq__in=seqs).order_by("seq")
        proof = project_events.rewrite(list(events), without_content, was_intact=was_intact)
        log.append("decision.erased", by, {"ref": decision.ref, **proof}, review_id=card.pk)


def erased_refs(project: Project) -> set[str]:
    return {data["ref"] for data in project.events.filter(type="decision.erased").values_list("data", flat=True)}


def _blank_rows(decision: Decision, card: Review) -> None:
    rows.blank_decision(decision)
    decision.save()
    rows.blank_review(card)
    card.save()
    for verdict in list(card.verdicts.all()):
        rows.blank_verdict(verdict)
        verdict.save()


def _events_of(decision: Decision, **only: int) -> list[int]:
    card = decision.reviews.get()
    # `decision.proposed` comes just before the event that opens its card.
    events = Event.objects.filter(project_id=decision.project_id, seq__gte=card.seq - 1, **only)
    found = events.filter(Q(review_id=card.pk) | Q(type__in=types_that_verify("decision")))
    return [
        event.seq
        for event in found.only("seq", "type", "review_id", "data").iterator()
        if event.type != "flood.started" and (event.review_id == card.pk or event.data.get("ref") == decision.ref)
    ]


def _is_intact(decision: Decision, seqs: list[int]) -> bool:
    try:
        verify_decision(decision, seqs)
    except Break:
        return False
    return True
