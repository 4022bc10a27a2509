"""The audit log, its exports, and erasing or holding a task. All are for a project's admins."""

from typing import Any, cast

from django.contrib import messages
from django.http import HttpResponse, StreamingHttpResponse
from django.shortcuts import redirect, render

from decisions.audit.verify import Head
from decisions.retention import holds, postponing
from handoffs.db.lookups import get_task
from handoffs.errors import Invalid
from handoffs.events import describe
from handoffs.events.wording import readable_name
from handoffs.models import Event
from handoffs.models.handoffs import IN_FLIGHT
from handrail.audit import exports
from handrail.audit.erasure import erase_task
from handrail.audit.filters import MOST_CHECKED, Filters
from handrail.web.auth import PageRequest, administered, page
from handrail.web.errors.problems import status_of
from handrail.web.forms import FORM_ERRORS, CursorForm, ReasonForm, TextField, error_context

PAGE_LENGTH = 50
_EXPORTS = {
    "jsonl": (exports.as_json_lines, "application/x-ndjson"),
    "csv": (exports.as_csv, "text/csv; charset=utf-8"),
}


class EraseForm(ReasonForm):
    confirm = TextField()  # the task's ref, typed again


@page("GET")
def audit(request: PageRequest, slug: str) -> HttpResponse:
    project = administered(request, slug, "read the audit log")
    filters, before = Filters(project, request.GET), CursorForm(request.GET).cleaned()["before"]
    found, is_cut = list[Event](), False
    if filters.is_valid():
        found, is_cut = filters.newest(PAGE_LENGTH + 1, before=before, everything="everything" in request.GET)
    types = {subject: [(name, readable_name(name)) for name in names] for subject, names in filters.types.items()}
    context = {
        "rows": [(event, *describe(event)) for event in found[:PAGE_LENGTH]],
        "older": found[PAGE_LENGTH - 1].seq if len(found) > PAGE_LENGTH else None,
        "before": before,
        "checked_only": MOST_CHECKED if is_cut else None,
        "asked": request.GET,
        "is_filtered": filters.has_changed(),
        "mistakes": [{"message": message} for message in filters.mistakes],
        "types": types,
        "head": Head.of(project),
    }
    return render(request, "audit/log.html", context, status=200 if filters.is_valid() else 422)


@page("GET")
def export(request: PageRequest, slug: str, form: str) -> HttpResponse:
    project = administered(request, slug, "export the audit log")
    filters = Filters(project, request.GET)
    if not filters.is_valid():
        raise Invalid("bad_filter", " ".join(filters.mistakes))
    write, content_type = _EXPORTS[form]
    if form == "jsonl" and not filters.has_changed():
        project = filters.project = postponing.postpone(project)
        parts = postponing.while_sending(project, write(filters.events()))
    else:
        parts = write(filters.events())
    name = f"{project.slug}-audit-{project.last_seq}{'-filtered' * filters.has_changed()}.{form}"
    headers = {"Content-Disposition": f'attachment; filename="{name}"'}
    return cast(HttpResponse, StreamingHttpResponse(parts, content_type, headers=headers))


@page("GET", "POST")
def erase(request: PageRequest, slug: str, ref: str) -> HttpResponse:
    task = get_task(administered(request, slug, "erase a task's content"), ref)
    if task.erased_at:
        return redirect("task", slug, task.ref)
    context: dict[str, Any] = {"task": task, "unsettled": task.handoffs.filter(operation_state__in=IN_FLIGHT).count()}
    if request.method != "POST":
        return render(request, "audit/erase.html", context)
    try:
        erase_task(task, **EraseForm(request.POST).cleaned(), by=request.current_user.actor)
    except FORM_ERRORS as error:
        context |= {"form": request.POST, **error_context(error)}
        return render(request, "audit/erase.html", context, status=status_of(error))
    messages.success(request, f"Erased the content of {task.ref}.")
    return redirect("task", slug, task.ref)


@page("POST")
def hold(request: PageRequest, slug: str, ref: str) -> HttpResponse:
    task = get_task(administered(request, slug, "put a task on hold"), ref)
    holds.hold(task, by=request.current_user.actor, reason=ReasonForm(request.POST).cleaned()["reason"])
    return redirect("task", slug, task.ref)


@page("POST")
def lift_hold(request: PageRequest, slug: str, ref: str) -> HttpResponse:
    task = get_task(administered(request, slug, "lift the hold on a task"), ref)
    holds.lift(task, by=request.current_user.actor)
    messages.success(request, f"Lifted the hold on {task.ref}.")
    return redirect("task", slug, task.ref)
