"""A task's page, and what people do to a task from it."""

from typing import Any

from django.contrib import messages
from django.db.models import prefetch_related_objects
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse

from decisions.models import DecisionStatus, Review, ReviewKind, ReviewState
from decisions.proposals import proposals
from decisions.task_state import constraints
from decisions.tasks import finishing, management
from handoffs.db.lookups import get_task, pending_handoffs
from handoffs.db.transaction import project_transaction
from handoffs.models import Task
from handrail.pages.cards.context import review_card
from handrail.pages.cards.signoff import progress
from handrail.pages.timeline import timeline_of
from handrail.web.auth import PageRequest, page
from handrail.web.errors.problems import status_of
from handrail.web.forms import (
    FORM_ERRORS,
    Form,
    LinesField,
    NameField,
    NumberField,
    ReasonForm,
    TextField,
    error_context,
)
from handrail.web.forms.editing import EditedMeanwhile, EditForm

_LABELS = {"acceptance": "Acceptance checks"}


# `with` is the handoff that is chosen for comparison, and `go` is the one to jump to. `with` is a Python keyword, so a
# class body cannot declare it.
SelectionForm: type[Form] = type("SelectionForm", (Form,), {"with": NumberField(), "go": NumberField()})


class TimelinePositionForm(Form):
    before = NumberField()
    after = NumberField()
    handoff = NumberField()
    event = NumberField()
    top = NumberField()


class ReassignForm(ReasonForm):
    owner = NameField()


class TaskForm(Form):
    goal = TextField()
    plan = LinesField()
    acceptance = LinesField()


@page("GET")
def task(request: PageRequest, slug: str, ref: str) -> HttpResponse:
    found = get_task(request.current_user.enter(slug), ref)
    selection = SelectionForm(request.GET).cleaned()
    chosen = selection["with"]
    carried = f"&with={chosen}" if chosen else ""
    if number := selection["go"]:
        # Redirect, because a form cannot set the fragment to scroll to.
        return redirect(f"{reverse('task', args=[slug, found.ref])}?handoff={number}{carried}#handoff-{number}")
    return render(request, "tasks/task.html", _task_context(request, found) | {"chosen": chosen, "carried": carried})


def _task_context(request: PageRequest, found: Task) -> dict[str, Any]:
    project, slug = found.project, found.project.slug
    place = TimelinePositionForm(request.GET).cleaned()
    waiting = list(found.reviews.filter(state=ReviewState.OPEN).select_related("decision").order_by("seq")[:50])
    loop = next((review for review in waiting if review.kind == ReviewKind.LOOP), None)
    live = (DecisionStatus.APPROVED, DecisionStatus.PROPOSED)
    decisions = list(proposals.in_scope(project, found).filter(status__in=live))
    proposed = [decision for decision in decisions if decision.status == DecisionStatus.PROPOSED]
    prefetch_related_objects(proposed, "reviews")
    return {
        "task": found,
        "owner_form": EditForm(request, {"owner": found.owner}),
        "before_done": _before_done(found, waiting),
        "phases": progress(found),
        "timeline": timeline_of(found, **place),
        "can_compare": found.handoff_count > 1 and not (found.erased_at or found.is_pruned),
        "handoffs_url": reverse("compose", args=[slug]).removesuffix("new"),
        "loop_card": review_card(loop, request.current_user) if loop else None,
        "waiting": [review for review in waiting if review.kind not in (ReviewKind.LOOP, ReviewKind.PROPOSAL)],
        "note": found.handoffs.get(pk=found.last_note_id) if found.last_note_id else None,
        "constraints": constraints.standing(found),
        "in_force": [decision for decision in decisions if decision.status == DecisionStatus.APPROVED],
        "proposed": proposed,
        "back": request.get_full_path(),
    }


def _before_done(task: Task, waiting: list[Review]) -> str:
    """Describe what must happen before the task can be marked as done, or return "" if nothing must."""
    if task.phase:
        return "its phases are signed off"
    in_the_way = [review for review in waiting if review.blocks_agent or review.kind != ReviewKind.LOOP]
    if len(in_the_way) == 1 and in_the_way[0].decision:
        return f"proposal {in_the_way[0].decision.ref} is decided"
    if task.project.pauses and pending_handoffs(task).filter(paused_by__isnull=False).exists():
        return "its pause is lifted"
    return "nothing on it waits for a person" if in_the_way else ""


@page("POST")
def reassign(request: PageRequest, slug: str, ref: str) -> HttpResponse:
    found, data = get_task(request.current_user.enter(slug), ref), ReassignForm(request.POST).cleaned()
    try:
        with project_transaction(found.project_id) as log:
            form = EditForm(request, {"owner": log.task(found.pk).owner})
            form.changes({"owner": data["owner"]})
            found = management.reassign(found, data["owner"], by=request.current_user.actor, reason=data["reason"])
    except EditedMeanwhile as error:
        address = reverse("task", args=[slug, found.ref])
        again = {"owner_form": form, "owner_typed": request.POST, "back": address, **error_context(error)}
        response = render(
            request, "tasks/task.html", _task_context(request, get_task(found.project, ref)) | again, status=409
        )
        response["HX-Push-Url"] = address
        return response
    messages.success(request, f"{found.owner} now owns {found.ref}.")
    return redirect("task", slug, found.ref)


@page("POST")
def close(request: PageRequest, slug: str, ref: str) -> HttpResponse:
    found = get_task(request.current_user.enter(slug), ref)
    management.close(found, by=request.current_user.actor, reason=ReasonForm(request.POST).cleaned()["reason"])
    messages.success(request, f"Closed {found.ref}.")
    return redirect("task", slug, found.ref)


@page("POST")
def reopen(request: PageRequest, slug: str, ref: str) -> HttpResponse:
    found = management.reopen(get_task(request.current_user.enter(slug), ref), by=request.current_user.actor)
    messages.success(request, f"Reopened {found.ref}.")
    return redirect("task", slug, found.ref)


@page("POST")
def finish(request: PageRequest, slug: str, ref: str) -> HttpResponse:
    found = finishing.finish(get_task(request.current_user.enter(slug), ref), by=request.current_user.actor)
    messages.success(request, f"{found.ref} is done.")
    return redirect("task", slug, found.ref)


@page("GET", "POST")
def edit(request: PageRequest, slug: str, ref: str) -> HttpResponse:
    found = get_task(request.current_user.enter(slug), ref)
    values, error = _editable(found), None
    form = EditForm(request, values, _LABELS)
    if request.method == "POST":
        values = TaskForm(request.POST).cleaned()
        try:
            with project_transaction(found.project_id) as log:
                form = EditForm(request, _editable(log.task(found.pk)), _LABELS)
                management.edit(found, by=request.current_user.actor, **form.changes(values))
        except FORM_ERRORS as refused:
            error = refused
        else:
            messages.success(request, f"Saved {found.ref}.")
            return redirect("task", slug, found.ref)
    context = {"task": found, "values": values, "edit_form": form, **error_context(error)}
    return render(request, "tasks/task_form.html", context, status=status_of(error) if error else 200)


def _editable(task: Task) -> dict[str, Any]:
    """Return the values as an untouched form would post them, so that a multi-line item is split only if edited."""
    return {"goal": task.goal, "plan": _lines_of(task.plan), "acceptance": _lines_of(task.acceptance)}


def _lines_of(items: list[str]) -> list[str]:
    return [line.strip() for item in items for line in item.splitlines() if line.strip()]
