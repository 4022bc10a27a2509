"""The form with which a person starts a task and hands it to an agent."""

from typing import Any

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render

from decisions.contracts import contracts_in_force
from decisions.new_work import start_work
from handoffs.document import Document
from handoffs.errors import Invalid, Refused
from handoffs.models import Handoff, Project, Role, Status
from handoffs.parsing.documents import document_from
from handoffs.parsing.values import within_limits
from handoffs.projects.roles import members, require_person
from handoffs.text import fold
from handrail.pages.tasks.contract_inputs import Input, document_values, inputs_for
from handrail.web.auth import PageRequest, page
from handrail.web.errors.problems import status_of
from handrail.web.forms import FORM_ERRORS, SourceField, error_context

RECENT_TASKS = 200
_REQUIRED = {
    "to": "Name the agent that should get the task.",
    "goal": "Write the goal: what should be true when the task is done.",
    "allowed_next_action": "Write the next action: what the agent may do first, and where it must stop.",
}
_LISTS = {"constraints": "Constraints", "acceptance": "Acceptance checks", "sources": "Sources"}


@page("GET", "POST")
def new_task(request: PageRequest, slug: str) -> HttpResponse:
    project, actor = request.current_user.enter(slug), request.current_user.actor
    # Credentials stay in the text, so that `submit` removes them and flags the handoff, as it does for an agent.
    sent = request.POST if request.method == "POST" else request.GET
    typed: dict[str, str] = {name: SourceField().clean(sent[name]) for name in sent}
    agents = known_agents(project)
    receiver = agents.get(fold(typed.get("to", "").strip()), typed.get("to", "").strip())
    inputs = inputs_for(project, sender=actor.name, receiver=receiver)
    context: dict[str, Any] = {
        "form": typed,
        "agents": sorted(agents.values(), key=fold),
        "receiver": receiver,
        "inputs": [(each, typed.get(each.name, ""), typed.get(f"path-{each.key}", "")) for each in inputs],
    }
    if request.method != "POST":
        return render(request, "tasks/new_task.html", context)
    require_person(project, actor, Role.REVIEWER, "start a task")
    try:
        handoff, is_new = start_work(project, _document(typed | {"to": receiver}, inputs), by=actor)
    except FORM_ERRORS as error:
        context["mistakes"] = _mistakes(error, inputs)
        return render(request, "tasks/new_task.html", context, status=status_of(error))
    messages.success(request, _confirmation(handoff, is_new=is_new, is_known=fold(receiver) in agents))
    return redirect("task", slug, handoff.task.ref)


def known_agents(project: Project) -> dict[str, str]:
    """Return the agents that keys, contracts and recent tasks name, by their folded names."""
    keys = project.keys.filter(revoked_at=None).values_list("agent", flat=True)
    recent = project.tasks.order_by("-updated_at").values_list("agents", flat=True)[:RECENT_TASKS]
    routes = [version.contract.applies_to for version in contracts_in_force(project)]
    named = [name for route in routes for name in (*route.senders, *route.receivers) if not set(name) & set("*?[")]
    # A task lists everyone who sent a handoff on it, people included.
    people = {fold(person.username) for person in members(project, Role.VIEWER)}
    seen = [name for names in recent for name in names if fold(name) not in people]
    return {fold(name): name for name in (*named, *seen, *keys) if name}


def _document(typed: dict[str, str], inputs: list[Input]) -> Document:
    if missing := [{"message": message} for name, message in _REQUIRED.items() if not typed.get(name, "").strip()]:
        raise Invalid("missing_field", missing[0]["message"], problems=missing)
    values: dict[str, Any] = {name: typed.get(name, "") for name in (*_REQUIRED, "task_ref")}
    values |= {name: [line for line in typed.get(name, "").split("\n") if line.strip()] for name in _LISTS}
    return document_from(within_limits(document_values(inputs, typed) | values))


def _mistakes(error: Refused, inputs: list[Input]) -> list[dict[str, Any]]:
    """Return the error's problems. The check tells an agent what to send, so a missing field is reworded for a form."""
    labels = _LISTS | {each.key: each.label for each in inputs if each.place == "field"}
    labels |= {f"quality.{each.key}": each.label for each in inputs if each.place == "quality"}
    return [
        {"message": f"Fill in “{labels[each['field']]}”. The contract {each['contract']} requires it for this agent."}
        if each.get("code") == "missing_field" and each.get("contract") and each["field"] in labels
        else each
        for each in error_context(error)["mistakes"]
    ]


def _confirmation(handoff: Handoff, *, is_new: bool, is_known: bool) -> str:
    ref, agent = handoff.task.ref, handoff.receiver
    if not is_new:
        return f"You have just started this as {ref}, so no second task was made."
    if handoff.status == Status.APPROVED:
        said = f"Started {ref}. {agent} now owns it, and will find it in its briefing."
    elif handoff.paused_by:
        said = f"Started {ref}. It waits until the pause is lifted."
    else:
        said = f"Started {ref}. {agent} will get it once it is approved."
    return said if is_known else f"{said} The name {agent} is new in this project, so check its spelling."
