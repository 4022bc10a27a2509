"""Routes for a project's policy and phase template, which admins set."""

from django.http import HttpResponse
from ninja import Query, Router

from decisions.policy import applying, saving
from decisions.policy.evaluation import PolicyResult
from decisions.policy.parsing import read_policy
from decisions.policy.rules import Policy
from decisions.policy.warnings import warnings_about
from decisions.signoffs import phases
from decisions.verdict_history.replaying import replay
from handoffs.models import Project
from handoffs.parsing.text import decode
from handoffs.phases import Phase
from handrail.api import schemas
from handrail.api.idempotency import idempotent_change
from handrail.api.openapi import TAKES_YAML
from handrail.api.requests import Body, NewPhase, Version
from handrail.api.responses import reply
from handrail.web.key_auth import ApiRequest

router = Router(tags=["policy"])


class Template(Body):
    phases: list[NewPhase]


@router.get("/policy", response=schemas.Policy)
def get_policy(request: ApiRequest, query: Query[Version]) -> HttpResponse:
    """Get the policy in force, or an earlier `version`."""
    project = request.auth.project
    if query.version in (None, project.policy_version):
        return policy_reply(project)
    assert query.version is not None
    source = saving.source_of_version(project, query.version)
    rules = read_policy(source).model_dump(exclude_defaults=True).get("rules", [])
    return reply({"version": query.version, "source": source, "rules": rules, "in_force": False, "warnings": []})


@router.put("/policy", response=schemas.Policy, openapi_extra=TAKES_YAML)
def save_policy(request: ApiRequest) -> HttpResponse:
    """Save the policy (admins only).

    A 422 `invalid_policy` lists each mistake with its line, whereas `warnings` do not prevent the save.
    """
    project, by, source = request.auth.project, request.auth.actor, decode(request.body)
    return policy_reply(
        idempotent_change(
            request, Project.objects.all(), lambda: saving.save_policy(project, source, by=by), body=source
        )
    )


@router.post("/policy/preview", response=schemas.Page_Trial_, openapi_extra=TAKES_YAML)
def preview_policy(request: ApiRequest) -> HttpResponse:
    """Compare how the policy in force and the draft in the body treat recent handoffs. Nothing is changed.

    `would_allow` lists every request that people ever objected to and that the draft would allow.
    """
    project = request.auth.project
    draft = saving.read_draft(project, decode(request.body))
    items = [
        {
            "handoff": str(trial.handoff.pk),
            "differs": trial.differs,
            "now": _said(trial.now),
            "draft": _said(trial.draft),
        }
        for trial in applying.preview(project, draft)
    ]
    would_allow = replay(project, draft).as_json()["items"]
    return reply({"items": items, "next": None, "warnings": _warnings(project, draft), "would_allow": would_allow})


@router.get("/phases", response=schemas.Phases)
def get_phases(request: ApiRequest) -> HttpResponse:
    return _phases(request.auth.project)


@router.put("/phases", response=schemas.Phases)
def save_phases(request: ApiRequest, body: Template) -> HttpResponse:
    """Save the project's phases (admins only). New tasks start with them, and existing tasks keep their own."""
    template = [phase.as_phase() for phase in body.phases]
    project, by = request.auth.project, request.auth.actor
    saved = idempotent_change(request, Project.objects.all(), lambda: phases.set_template(project, template, by=by))
    return _phases(saved)


def _phases(project: Project) -> HttpResponse:
    warnings = phases.warnings_for(project, [Phase(**phase) for phase in project.phases])
    return reply({"phases": project.phases, "warnings": warnings})


def policy_reply(project: Project) -> HttpResponse:
    said = {"version": project.policy_version, "source": project.policy_source, "in_force": True}
    warnings = _warnings(project, Policy.model_validate(project.policy))
    return reply({**said, "rules": project.policy.get("rules", []), "warnings": warnings})


def _warnings(project: Project, policy: Policy) -> list[dict[str, str]]:
    return [warning.as_json() for warning in warnings_about(project, policy)]


def _said(ruling: PolicyResult) -> dict[str, object]:
    return {"then": ruling.then, "rule": ruling.number, "why": ruling.why, "terms": applying.treatment_of(ruling)}
