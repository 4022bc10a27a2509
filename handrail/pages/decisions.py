"""The pages for decisions and proposals."""

from typing import Any

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse

from decisions.models import DecisionStatus
from decisions.proposals import proposals
from decisions.proposals.export import as_markdown
from decisions.reviews.direct_decisions import decide_now
from handoffs.db.lookups import get_task
from handoffs.db.transaction import project_transaction
from handoffs.errors import Conflict, Invalid, NotFound, Unreadable
from handoffs.models import Project, Role
from handoffs.parsing import scalars
from handoffs.projects.roles import members
from handrail.web.auth import PageRequest, page
from handrail.web.errors.problems import status_of
from handrail.web.forms import Form, LinesField, NameField, PresenceField, ReasonForm, TextField, go_back
from handrail.web.paging import page_of


class ProposalForm(Form):
    task_ref = TextField(scalars.task_ref)
    text = TextField()
    rule = PresenceField()
    options = LinesField()
    resolver = NameField()
    replaces = NameField()
    decide = PresenceField()  # An approver can decide at once, with a reason and a link.
    reason = TextField()
    link = TextField()


@page("GET")
def decisions(request: PageRequest, slug: str) -> HttpResponse:
    rows = request.current_user.enter(slug).decisions.select_related("task", "replaces", "resolver").order_by("-number")
    past = rows.exclude(status__in=(DecisionStatus.APPROVED, DecisionStatus.PROPOSED))
    context = {
        "in_force": rows.filter(status=DecisionStatus.APPROVED).order_by("-rule", "-number"),
        "proposed": rows.filter(status=DecisionStatus.PROPOSED).prefetch_related("reviews"),
        "past": page_of(request, past, 50),
        "back": request.path,
    }
    return render(request, "decisions/decisions.html", context)


@page("GET")
def decision(request: PageRequest, slug: str, ref: str) -> HttpResponse:
    found = proposals.get_decision(request.current_user.enter(slug), ref)
    chain = [found]
    while earlier := chain[0].replaces:
        chain.insert(0, earlier)
    while later := chain[-1].replaced_by:
        chain.append(later)
    citing = found.cited_by.select_related("task").defer("document").order_by("-seq")
    listing = page_of(request, citing, 50)
    return render(request, "decisions/decision.html", {"decision": found, "chain": chain, "listing": listing})


@page("GET")
def export(request: PageRequest, slug: str) -> HttpResponse:
    headers = {"Content-Disposition": f'attachment; filename="{slug}-decisions.md"'}
    text = as_markdown(request.current_user.enter(slug))
    return HttpResponse(text, content_type="text/markdown; charset=utf-8", headers=headers)


@page("GET", "POST")
def propose(request: PageRequest, slug: str) -> HttpResponse:
    project = request.current_user.enter(slug)
    form: dict[str, Any] = (request.POST if request.method == "POST" else request.GET).dict()
    old = proposals.get_decision(project, form["replaces"]) if form.get("replaces") else None
    context: dict[str, Any] = {"old": old, "approvers": members(project, Role.APPROVER)}
    if request.method != "POST":
        start = {"text": old.wording, "rule": old.rule} if old else {}
        return render(request, "decisions/propose.html", {"form": start | form, **context})
    try:
        messages.success(request, _save(request, project))
    except (Conflict, Invalid, NotFound, Unreadable) as error:
        context |= {"form": form, "notice": error.message}
        return render(request, "decisions/propose.html", context, status=status_of(error))
    return go_back(request, reverse("decisions", args=[slug]))


def _save(request: PageRequest, project: Project) -> str:
    data = ProposalForm(request.POST).cleaned()
    actor, task_ref = request.current_user.actor, data["task_ref"]
    with project_transaction(project.pk):
        proposal, _ = proposals.propose(
            project,
            data["text"],
            by=actor,
            # Look the task up first, so that a typo in its ref does not create a new task.
            task_ref=get_task(project, task_ref).ref if task_ref else "",
            rule=data["rule"],
            options=data["options"],
            resolver=data["resolver"],
            replaces=data["replaces"],
        )
        if not data["decide"]:
            return f"Proposed {proposal.ref}. It waits for an approver."
        decide_now(proposal, by=actor, reason=data["reason"], link=data["link"])
        return f"Decided {proposal.ref}."


@page("POST")
def withdraw(request: PageRequest, slug: str, ref: str) -> HttpResponse:
    decision = proposals.get_decision(request.current_user.enter(slug), ref)
    proposals.withdraw(decision, by=request.current_user.actor, reason=ReasonForm(request.POST).cleaned()["reason"])
    messages.success(request, f"Withdrew {decision.ref}.")
    return redirect("decisions", slug)
