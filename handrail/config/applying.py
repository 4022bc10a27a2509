"""Applies a configuration document to a project, all or nothing, or says what applying it would do."""

from collections.abc import Mapping
from datetime import timedelta
from typing import Any

from decisions.policy.rules import Policy
from decisions.retention import pruning, selection
from decisions.verdict_history.replaying import replay
from handoffs import clock
from handoffs.actors import Actor
from handoffs.db.transaction import project_transaction, require_unarchived
from handoffs.errors import Conflict, Problem
from handoffs.models import Project
from handoffs.parsing.lines import line_finder
from handoffs.parsing.strict import Mistakes
from handoffs.parsing.text import read_text
from handoffs.projects.roles import require_admin
from handrail.config.exporting import Export
from handrail.config.planning import plan_changes
from handrail.config.plans import Plan
from handrail.config.reading import Wanted, read_config
from handrail.config.yaml_text import without_fence

_TO = "apply a configuration"


def preview_config(project: Project, text: str, *, by: Actor) -> dict[str, Any]:
    """Say what applying would change. Anyone who can read the project may ask."""
    now, plan = _previewed(project, text, {}, by)
    return {"applied": False, "revision": now.revision, **plan.as_json()}


def apply_config(
    project: Project,
    text: str,
    *,
    by: Actor,
    addresses: Mapping[str, str] | None = None,
    expected: str = "",
    dry_run: bool = False,
) -> dict[str, Any]:
    """Apply the document. `expected` is the revision that its author last saw.

    `addresses` are those of channels and webhooks, by the names of their variables.
    """
    require_admin(project, by, _TO)
    require_unarchived(project)
    # The slow work happens here, before the lock.
    now, plan = _previewed(project, text, addresses or {}, by)
    if dry_run:
        _refuse_if_changed(now, plan, expected)
        return {"applied": False, "revision": now.revision, **plan.as_json()}
    with project_transaction(project.pk) as log:
        require_admin(log.project, by, _TO)
        if (latest := Export(project.pk)).state != now.state:
            now, plan = _previewed(log.project, text, addresses or {}, by)
        _refuse_if_changed(latest, plan, expected)
        for step in plan.steps:
            step()
        return {"applied": True, "revision": Export(project.pk).revision, **plan.as_json()}


def _previewed(project: Project, text: str, addresses: Mapping[str, str], by: Actor) -> tuple[Export, Plan]:
    text, mistakes = without_fence(read_text(text.encode(errors="replace"))), Mistakes()
    now = Export(project.pk)
    wanted = read_config(now.project, text, mistakes)
    plan = plan_changes(now, wanted, mistakes, addresses=addresses, by=by)
    if mistakes.found:  # The planner's were found last, so put them all in the order of the file.
        line_of = line_finder(text)
        mistakes.found.sort(key=lambda mistake: line_of(mistake[0]) or 0)
    mistakes.refuse_if_any("invalid_config", "configuration", text)
    plan.warnings[:0] = [*_deletions(now.project, wanted), *_objections(now.project, wanted)]
    return now, plan


def _refuse_if_changed(now: Export, plan: Plan, expected: str) -> None:
    """A document that changes nothing overwrites nothing, so a request that is sent twice succeeds twice."""
    if expected and expected != now.revision and plan.steps:
        message = "Nothing was changed, because someone has changed the configuration since that revision."
        raise Conflict("version_conflict", f"{message} Compare it again.", current_revision=now.revision)


def _deletions(project: Project, wanted: Wanted) -> list[Problem]:
    days = wanted.settings.get("keep_days")
    if days is None or days >= (project.keep_days or days + 1):
        return []
    idle = selection.idle_tasks(project, clock.now() - timedelta(days=days))
    count = sum(not outcome.stays_because for outcome in pruning.preview(project, idle))
    at_once = f"{count:,} task{'s' * (count > 1)} will lose it at once" if count else "No task is that old yet"
    message = (
        f"This deletes content for good. A task that has been finished or idle for {days:,} day{'s' * (days > 1)} "
        f"loses its content. {at_once}."
    )
    return [Problem("deletes_content", "retention.keep_days", message)]


def _objections(project: Project, wanted: Wanted) -> list[Problem]:
    if wanted.policy is None or wanted.policy.stored == project.policy:
        return []
    if not (items := replay(project, Policy.model_validate(wanted.policy.stored)).as_json()["items"]):
        return []
    message = (
        f"The policy would allow {len(items):,} of the requests that people objected to, "
        f"such as handoff {items[0]['handoff']} of {items[0]['task_ref']}."
    )
    return [Problem("allows_objections", "policy", message)]
