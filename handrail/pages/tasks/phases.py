"""The phase board, the form that edits phases, and the record of a sign-off."""

from dataclasses import replace
from typing import Any
from uuid import UUID

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils.encoding import escape_uri_path

from decisions.cards import approvals
from decisions.models import ReviewKind, ReviewState
from decisions.signoffs import phases, signing
from handoffs.db.lookups import get_task
from handoffs.db.transaction import project_transaction
from handoffs.errors import NotFound
from handoffs.models import Project, Role, Task, TaskState
from handoffs.models.tasks import HAS_PHASES
from handoffs.parsing import scalars
from handoffs.phases import Phase, position
from handoffs.projects.roles import members, require_person
from handoffs.text import listed
from handrail.pages.cards.signoff import counted_verdicts, once_held, signoff_card
from handrail.web.auth import PageRequest, page
from handrail.web.errors.problems import status_of
from handrail.web.forms import (
    FORM_ERRORS,
    Form,
    LinesField,
    ListField,
    NameField,
    NumberField,
    TextField,
    error_context,
)
from handrail.web.forms.editing import EditForm

MOST_TASKS = 500


class PhaseForm(Form):
    """One row of the list of phases. Its inputs end in the row's number, as in `name-0`."""

    name = TextField()
    acceptance = LinesField()
    approvers = ListField()
    approvals = NumberField()

    def add_prefix(self, field_name: str) -> str:
        return f"{field_name}-{self.prefix}"


class SignoffRequestForm(Form):
    phase = NameField()


@page("GET")
def board(request: PageRequest, slug: str) -> HttpResponse:
    project, current_user = request.current_user.enter(slug), request.current_user
    rows = project.tasks.filter(HAS_PHASES, state=TaskState.OPEN).order_by("-updated_at")
    cards = project.reviews.filter(kind=ReviewKind.SIGNOFF, state=ReviewState.OPEN)
    waiting = {card.task_id: card for card in cards}
    # Tasks that wait for a sign-off are always listed, even beyond `MOST_TASKS`.
    tasks = {task.pk: task for task in [*rows.filter(pk__in=cards.values("task_id")), *rows[:MOST_TASKS]]}
    orders = [project.phases, *(task.phases for task in tasks.values())]
    columns: dict[str, list[dict[str, Any]]] = {phase["name"]: [] for order in orders for phase in order}
    for task in tasks.values():
        card = waiting.get(task.pk)
        signed = approvals.counted(card) if card else []
        is_yours = bool(
            card
            and current_user.approves
            and not approvals.obstacle(card, current_user.actor, current_user.roles[project])
        )
        columns.setdefault(task.phase, []).append({"task": task, "card": card, "signed": signed, "is_yours": is_yours})
    finished = columns.pop("", [])
    context = {
        "columns": [*columns.items(), *([("All signed off", finished)] if finished else [])],
        "yours": sum(entry["is_yours"] for entries in columns.values() for entry in entries),
        "warnings": phases.warnings_for(project, [Phase(**phase) for phase in project.phases]),
        "not_listed": rows.count() - len(tasks),
    }
    return render(request, "phases/phases.html", context)


@page("GET", "POST")
def edit_phases(request: PageRequest, slug: str, ref: str = "") -> HttpResponse:
    project, actor = request.current_user.enter(slug), request.current_user.actor
    task = get_task(project, ref) if ref else None
    signed, rows = _stored(project, task)
    form = EditForm(request, _in_words(rows))
    if request.method != "POST":
        return _form(request, form, task, rows, {"warnings": phases.warnings_for(project, rows)})
    require_person(project, actor, Role.APPROVER, "change phases")
    rows = [row for number in range(phases.MAX_PHASES + 2) if (row := _row(request, number))]
    if "more" in request.POST:
        return _form(request, form, task, rows)
    try:
        named = [replace(row, name=scalars.name(row.name, "name")) for row in rows]
        with project_transaction(project.pk) as log:
            current = log.task(task.pk) if task else None
            signed, stored = _stored(log.project, current)
            form = EditForm(request, _in_words(stored))
            if form.changes(_in_words(named)):
                if current:
                    phases.set_phases(current, [*signed, *named], by=actor)
                else:
                    phases.set_template(project, named, by=actor)
            saved = _stored(log.project, current)[1]
    except FORM_ERRORS as error:
        if error.code == "edited_meanwhile":
            rows = [row for row in rows if position(signed, row.name) is None]  # one may have been signed off since
        return _form(request, form, task, rows, error_context(error), status_of(error))
    messages.success(request, "Saved the phases.")
    if phases.warnings_for(project, saved):
        return redirect(escape_uri_path(request.path))  # the form shows the warnings
    return redirect("task", slug, task.ref) if task else redirect("phases", slug)


def _stored(project: Project, task: Task | None) -> tuple[list[Phase], list[Phase]]:
    """Return the phases that are signed off, and those that can still be edited."""
    if task:
        return task.phase_list[: task.phase_index], task.phase_list[task.phase_index :]
    return [], [Phase(**phase) for phase in project.phases]


def _in_words(rows: list[Phase]) -> dict[str, list[str]]:
    """Describe the phases as one `EditForm` value, since their order matters. It is shown when two edits conflict."""

    def describe(phase: Phase) -> str:
        signers = f", {listed(sorted(phase.approvers))} must sign" if phase.approvers else ""
        checks = "".join(f", check: {line}" for text in phase.acceptance for line in text.splitlines())
        return f"{phase.name} ({phase.approvals} to approve{signers}{checks})"

    return {"phases": [describe(phase) for phase in rows]}


def _row(request: PageRequest, number: int) -> Phase | None:
    row = PhaseForm(request.POST, prefix=str(number)).cleaned()
    if not (row["name"] or row["acceptance"]):
        return None
    return Phase(row["name"], row["acceptance"], row["approvers"], row["approvals"] or 1)


def _form(
    request: PageRequest, form: EditForm, task: Task | None, rows: list[Phase], extra: Any = None, status: int = 200
) -> HttpResponse:
    assert request.current_user.project is not None
    context = {
        "task": task,
        "edit_form": form,
        "signed": _stored(request.current_user.project, task)[0],
        "rows": [*rows, *[Phase("")] * max(1, 3 - len(rows))],
        "approvers": members(request.current_user.project, Role.APPROVER),
        "may_save": request.current_user.approves if task and not task.phases else request.current_user.administers,
    }
    return render(request, "phases/phases_form.html", context | (extra or {}), status=status)


@page("POST")
def ask_for_signoff(request: PageRequest, slug: str, ref: str) -> HttpResponse:
    task = get_task(request.current_user.enter(slug), ref)
    review, _ = signing.request_signoff(
        task, phase=SignoffRequestForm(request.POST).cleaned()["phase"], by=request.current_user.actor
    )
    return redirect("review", review.pk)


@page("GET")
def record(request: PageRequest, slug: str, review_id: UUID) -> HttpResponse:
    reviews = request.current_user.enter(slug).reviews.filter(kind=ReviewKind.SIGNOFF, pk=review_id)
    if (review := reviews.first()) is None:
        raise NotFound("There is no such sign-off in this project.")
    assert review.task is not None
    closed = review.task.events.filter(review_id=review.pk, type="review.settled").first()
    context = {"review": review, "task": review.task, "card": signoff_card(review), "event": closed}
    context |= {"counted": counted_verdicts(review), "held": once_held(review)}
    return render(request, "phases/signoff_record.html", context)
