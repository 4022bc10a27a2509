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
from handrail.web.forms import go_back, number_in, typed


@page("POST")
def record_claim(request: PageRequest, slug: str, handoff_id: UUID) -> HttpResponse:
    handoff, actor = find_handoff(request, slug, handoff_id), request.current_user.actor
    require_contributor(handoff.project, actor, "propose")
    flag = dict(enumerate(handoff.flags)).get(number_in(request, "flag") or 0, {})
    if "text" not in flag or not FLAGS[flag["code"]].can_become_proposal:
        raise NotFound("This handoff claims no such decision.")
    with project_transaction(handoff.project_id) as log:
        made = proposals.recorded(handoff.task, flag["text"])
        if made is None:
            made, _ = proposals.propose(log.project, flag["text"], by=actor, task_ref=handoff.task.ref)
        if "decide" in request.POST and made.status == "proposed":
            made = direct_decisions.decide_now(
                made, by=actor, link=links.base_url(request) + links.path_of(handoff, log.project)
            )
    messages.success(request, f"{'Decided' if made.decided_by else 'Proposed'} {made.ref}.")
    return go_back(request, links.path_of(handoff, log.project))


@page("POST")
def lift(request: PageRequest, slug: str, constraint_id: int, ref: str) -> HttpResponse:
    task = get_task(request.current_user.enter(slug), ref)
    constraints.lift(task, constraint_id, by=request.current_user.actor, reason=typed(request, "reason"))
    messages.success(request, "Lifted the constraint. Briefings no longer carry it.")
    return redirect("task", slug, task.ref)


@page("POST")
def make_rule(request: PageRequest, slug: str, constraint_id: int, ref: str) -> HttpResponse:
    task = get_task(request.current_user.enter(slug), ref)
    rule = direct_decisions.make_rule(
        task, constraint_id, by=request.current_user.actor, project_wide="project" in request.POST
    )
    messages.success(request, f"It is now the rule {rule.ref}.")
    return redirect("task", slug, task.ref)
