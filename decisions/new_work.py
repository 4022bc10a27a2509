"""A person starts a new task by handing it to an agent."""

from datetime import timedelta

from decisions.cards import approvals
from decisions.cards.storage import card_of
from decisions.intake.screening import screen_in
from decisions.intake.submission import submit
from decisions.reviews.verdicts import VerdictInput, give_verdict
from handoffs.actors import Actor
from handoffs.db.transaction import UnitOfWork, project_transaction
from handoffs.document import Document, Kind
from handoffs.errors import Conflict, Invalid
from handoffs.models import Handoff, Project, Role, Status, TaskState
from handoffs.projects.roles import require_person
from handoffs.text import fold

REPEATS_WITHIN = timedelta(minutes=10)


def start_work(project: Project, document: Document, *, by: Actor) -> tuple[Handoff, bool]:
    """Submit a transfer from this person on a new task. Return it, and whether it is new rather than a repeat.

    An incomplete or denied request raises an error and stores nothing, since the person can correct it on the spot.
    """
    document = document.model_copy(update={"kind": Kind.TRANSFER, "sender": by.name, "observed": False})
    screened = screen_in(project, document)
    with project_transaction(project.pk) as log:
        role = require_person(log.project, by, Role.REVIEWER, "start a task")
        if fold(document.receiver) in ("", fold(by.name)):
            raise Invalid("missing_field", "Name the agent that should get the task. It cannot be you.", field="to")
        if earlier := _just_sent(screened.document, screened.fingerprint, log):
            return earlier, False
        if taken := log.find_task(document.task_ref):
            message = f"There is already a task {taken.ref}. Choose another ref, or leave it empty to get a new one."
            raise Conflict("ref_taken", message, field="task_ref")

        handoff, is_new = submit(log.project, document, by=by)
        # Raising here rolls back the task, the handoff and their events.
        if handoff.status == Status.INCOMPLETE:
            raise Invalid(
                "incomplete", "The task was not started, because it is incomplete.", problems=handoff.problems
            )
        if handoff.status == Status.REJECTED:
            cause = "The policy does not allow this" if is_new else "The same request was rejected a moment ago"
            raise Invalid("rejected", f"{cause}, so the task was not started. {handoff.outcome['reason']}")
        if is_new:
            _approve_own(handoff, by, role)
    return project.handoffs.get(pk=handoff.pk), is_new


def _just_sent(document: Document, fingerprint: str, log: UnitOfWork) -> Handoff | None:
    """Find the same request from a moment ago. `submit` would take the repeat of an approved transfer for new work."""
    since = log.now - REPEATS_WITHIN
    tasks = log.project.tasks.filter(state=TaskState.OPEN, updated_at__gt=since, created_at__gt=since)
    tasks = tasks.filter(folded_ref=fold(document.task_ref)) if document.task_ref else tasks
    firsts = Handoff.objects.filter(task__in=tasks, number=1, fingerprint=fingerprint)
    return firsts.filter(status__in=(Status.PENDING, Status.APPROVED)).first()


def _approve_own(handoff: Handoff, by: Actor, role: Role) -> None:
    """Give the sender's approval, if the policy would take it. They wrote all that the card shows, except its flags."""
    card = None if handoff.pause_in(handoff.project) else card_of(handoff)
    if card and not handoff.warnings and role.covers(card.role) and approvals.obstacle(card, by, role) is None:
        give_verdict(card, VerdictInput("approve", card.digest), by=by)
