"""Creating a project with a preset policy, and saving new versions of the policy."""

from django.db import transaction

from decisions.policy import stops
from decisions.policy.parsing import read_policy
from decisions.policy.presets import STARTS, Start
from decisions.policy.rules import Policy
from decisions.policy.totals import upkeep
from decisions.policy.warnings import strangers_in
from handoffs.actors import Actor
from handoffs.db.transaction import UnitOfWork, project_transaction
from handoffs.digests import digest
from handoffs.errors import Conflict, NotFound
from handoffs.models import Project, Role
from handoffs.parsing.strict import Mistakes
from handoffs.projects import management
from handoffs.projects.roles import members, require_admin
from handoffs.text import fold


def start_project(slug: str, *, by: Actor, name: str = "", policy: str = "review", source: str = "") -> Project:
    """Create a project from the preset named `policy`. If `source` is given, it replaces the preset's text."""
    start = STARTS[policy]
    source = source or start.source
    with transaction.atomic():
        project = management.create_project(slug, name=name, by=by)
        with project_transaction(project.pk) as log:
            management.change_settings(project, by=by, **start.settings)
            install(source, read_policy(source), by=by, log=log)
    return log.project


def save_policy(
    project: Project, source: str, *, by: Actor, expected: int | None = None, start: Start | None = None
) -> Project:
    """Save a new version of the policy. Open reviews keep the terms that they were opened with.

    `expected` is the version that was edited. If `start` gives a preset, its project settings are applied too.
    """
    require_admin(project, by, "change the policy")
    policy = read_draft(project, source)
    with project_transaction(project.pk) as log:
        require_admin(log.project, by, "change the policy")
        if source != log.project.policy_source:
            refuse_if_changed(log.project, expected)
            install(source, policy, by=by, log=log)
        if start and (settings := settings_changed_by(start, log.project)):
            management.change_settings(log.project, by=by, **settings)
    return log.project


def refuse_if_changed(project: Project, expected: int | None) -> None:
    if expected is not None and expected != project.policy_version:
        message = "Someone has saved the policy since you opened it. Saving again will overwrite theirs."
        raise Conflict("version_conflict", message, current_version=project.policy_version)


def settings_changed_by(start: Start, project: Project) -> dict[str, bool]:
    return {name: value for name, value in start.settings.items() if getattr(project, name) != value}


def read_draft(project: Project, source: str, *, mistakes: Mistakes | None = None) -> Policy:
    """Parse a policy, and refuse any new name in `escalate_to` that is not a role or a reviewer.

    A name that the current policy already has only gets a warning.
    """
    mistakes = mistakes or Mistakes()
    policy, reviewers = read_policy(source, mistakes=mistakes), members(project, Role.REVIEWER)
    in_force = {fold(name) for rule in Policy.model_validate(project.policy).rules for name in rule.escalate_to}
    for index, rule in enumerate(policy.rules):
        for name in strangers_in(rule, reviewers):
            if fold(name) not in in_force:
                mistakes.add(
                    ("rules", index, "escalate_to"), f"names {name}, who is neither a role nor a reviewer here."
                )
    mistakes.refuse_if_any("invalid_policy", "policy", source)
    return policy


def source_of_version(project: Project, version: int) -> str:
    """Return the text of a policy version, read from the event that saved it. Versions count up from 1."""
    event = project.events.filter(type="policy.saved").order_by("seq")[version - 1 : version].first()
    if event is None:
        raise NotFound(f"There is no version {version} of the policy. The latest is {project.policy_version}.")
    return str(event.data["source"])


def install(source: str, policy: Policy, *, by: Actor, log: UnitOfWork) -> None:
    project, earlier = log.project, log.project.policy
    project.policy, project.policy_source = policy.model_dump(exclude_defaults=True), source
    project.policy_version += 1
    project.save(update_fields=["policy", "policy_source", "policy_version"])
    data = {"version": project.policy_version, "source": source, "digest": digest(project.policy)}
    log.append("policy.saved", by, data)
    stops.follow_limits(earlier, by=by, log=log)
    upkeep.follow_rules(log)
