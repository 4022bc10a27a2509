"""Views that act on what agents said: record a claimed decision, lift a constraint, or make it a rule."""

from uuid import UUID

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect

from decisions.proposals import proposals
from decisions.reviews import direct_decisions
from decisions.tasks import constraints
from handoffs.db.lookups import get_task
from handoffs.db.transaction import project_transaction
from handoffs.errors import NotFound
from handoffs.flags import FLAGS
from handoffs.projects.roles import require_contributor
from handrail.pages.handoffs.handoff import find_handoff
from handrail.web import links
from handrail.web.auth import PageRequest, page
from handrail.web.forms import Form, NumberField, PresenceField, ReasonForm, go_back


class ClaimForm(Form):
    flag = NumberField()  # the index of the handoff's flag that holds the claim
    decide = PresenceField()


class RuleForm(Form):
    project = PresenceField()  # the rule applies to the whole project, not only to this task


@page("POST")
def record_claim(request: PageRequest, slug: str, handoff_id: UUID) -> HttpResponse:
    handoff, actor = find_handoff(request, slug, handoff_id), request.current_user.actor
    require_contributor(handoff.project, actor, "propose")
    data = ClaimForm(request.POST).cleaned()
    flag = dict(enumerate(handoff.flags)).get(data["flag"] or 0, {})
    if "text" not in flag or not FLAGS[flag["code"]].can_become_proposal:
        raise NotFound("This handoff claims no such decision.")
    with project_transaction(handoff.project_id) as log:
        made = proposals.recorded(handoff.task, flag["text"])
        if made is None:
            made, _ = proposals.propose(log.project, flag["text"], by=actor, task_ref=handoff.task.ref)
        if data["decide"] and made.status == "proposed":
            made = direct_decisions.decide_now(
                made, by=actor, link=links.base_url(request) + links.path_of(handoff, log.project)
            )
    messages.success(request, f"{'Decided' if made.decided_by else 'Proposed'} {made.ref}.")
    return go_back(request, links.path_of(handoff, log.project))


@page("POST")
def lift(request: PageRequest, slug: str, constraint_id: int, ref: str) -> HttpResponse:
    task = get_task(request.current_user.enter(slug), ref)
    constraints.lift(
        task, constraint_id, by=request.current_user.actor, reason=ReasonForm(request.POST).cleaned()["reason"]
    )
    messages.success(request, "Lifted the constraint. Agents are no longer told to follow it.")
    return redirect("task", slug, task.ref)


@page("POST")
def make_rule(request: PageRequest, slug: str, constraint_id: int, ref: str) -> HttpResponse:
    task = get_task(request.current_user.enter(slug), ref)
    rule = direct_decisions.make_rule(
        task, constraint_id, by=request.current_user.actor, project_wide=RuleForm(request.POST).cleaned()["project"]
    )
    messages.success(request, f"It is now the rule {rule.ref}.")
    return redirect("task", slug, task.ref)
