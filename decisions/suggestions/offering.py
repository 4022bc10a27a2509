"""Offers a project's suggested rules, and lets an admin accept or dismiss one."""

from copy import copy
from datetime import datetime, timedelta
from typing import NamedTuple

from decisions.policy import saving
from decisions.policy.applying import policy_in_force
from decisions.suggestions import writing
from decisions.suggestions.candidates import LEAST_APPROVALS
from decisions.suggestions.finding import Suggestion, find
from decisions.verdict_history import reading
from decisions.verdict_history.records import Record
from handoffs import clock
from handoffs.actors import Actor
from handoffs.db.compiled_queries import CompiledQuery, Param
from handoffs.db.transaction import project_transaction
from handoffs.errors import Conflict, NotFound
from handoffs.events import EVENT_TYPES
from handoffs.models import Event, Project, Role
from handoffs.projects.roles import require_person

MOST_APPROVALS = 2000
LOOKS_BACK = timedelta(days=90)  # for approvals. An objection counts for ever.
# Weighing this many approvals is too slow for a page, so the process keeps the result. The background job renews it.
KEPT_FROM = 100
KEPT_FOR = timedelta(days=1)
_ERASING = [name for name, row in EVENT_TYPES.items() if row.erases]
# Most of hundreds of projects have too few verdicts for any suggestion, and this tells so without loading them.
_FIRST_VERDICTS = CompiledQuery(
    lambda: (
        Event.objects.filter(project=Param("id"), type="verdict.given")
        .order_by("seq")
        .values_list("seq")[:LEAST_APPROVALS]
    )
)


class Count(NamedTuple):
    suggestions: list[Suggestion]
    project: Project  # as it was then
    at: datetime


_kept: dict[int, Count] = {}


def suggestions_for(project: Project) -> list[Suggestion]:
    """Return the suggestions as of the project's latest event, dismissed ones included."""
    if len(_FIRST_VERDICTS.values(id=project.pk)) < LEAST_APPROVALS:
        _kept.pop(project.pk, None)
        return []
    now = clock.now()
    lines = reading.latest_approvals(project, since=now - LOOKS_BACK, most=MOST_APPROVALS)
    approvals = [Record.model_validate(line) for line in lines][::-1]
    _kept.pop(project.pk, None)
    if len(approvals) < LEAST_APPROVALS:
        return []
    objections = [Record.model_validate(line) for line, _ in reading.objections(project)]
    found = find(policy_in_force(project), [*objections, *approvals], version=project.policy_version, now=now)
    if len(approvals) >= KEPT_FROM:
        _kept[project.pk] = Count(found, copy(project), now)
    return found


def last_count(project: Project) -> Count | None:
    """Return what this process last found, unless a new policy, an objection or an erasure has outdated it."""
    if (kept := _kept.get(project.pk)) is None:
        return None
    then, events = kept.project, project.events
    if (
        clock.now() - kept.at > KEPT_FOR
        or not events.filter(seq=then.last_seq, hash=then.last_hash).exists()  # as after a restore
        or any(events.filter(type=name, seq__gt=then.last_seq).exists() for name in _ERASING)
        or _is_outdated(kept.suggestions, project, found_at=then)
    ):
        _kept.pop(project.pk, None)
        return None
    return kept


def dismissed_in(project: Project) -> set[str]:
    return {data["key"] for data in project.events.filter(type="suggestion.dismissed").values_list("data", flat=True)}


def offer(project: Project, count: Count | None = None) -> tuple[list[Suggestion], list[Suggestion]]:
    """Return the suggestions that are on offer and those that were dismissed, and update the sidebar's count."""
    found = count.suggestions if count else suggestions_for(project)
    dismissed = dismissed_in(project) if found else set()
    offered = [suggestion for suggestion in found if suggestion.key not in dismissed]
    if project.suggested_rules != len(offered):
        project.suggested_rules = len(offered)
        Project.objects.filter(pk=project.pk).update(suggested_rules=len(offered))
    return offered, [suggestion for suggestion in found if suggestion.key in dismissed]


def accept(project: Project, key: str, digest: str, *, by: Actor) -> Project:
    """Add the rule to the policy, unless the policy or the verdicts have changed so that it is not what was shown."""
    require_person(project, by, Role.ADMIN, "accept a suggested rule")
    # Finding it again is slow, so that happens before the lock. Under the lock, only what came since is read.
    suggestion = _find(project, key)
    with project_transaction(project.pk) as log:
        require_person(log.project, by, Role.ADMIN, "accept a suggested rule")
        if suggestion is None:
            raise _not_suggested()
        if suggestion.digest != digest or _is_outdated([suggestion], log.project, found_at=project):
            message = "The policy or people's verdicts have changed since this was suggested, so no rule was added."
            raise Conflict("stale", f"{message} Look at the suggestions as they are now.")
        source, policy = writing.with_rule(log.project.policy_source, suggestion.rule, suggestion.index)
        log.append("suggestion.accepted", by, {"key": key, "approvals": suggestion.approvals})
        saving.install(source, policy, by=by, log=log)
    return log.project


def _is_outdated(suggestions: list[Suggestion], project: Project, *, found_at: Project) -> bool:
    if (project.policy_version, project.stopped_rules) != (found_at.policy_version, found_at.stopped_rules):
        return True
    late = [Record.model_validate(line) for line, _ in reading.objections(project, after=found_at.last_seq)]
    requests = [record.request for record in late if record.objection]
    return any(each.when.fits_apart_from_totals(request) for each in suggestions for request in requests)


def dismiss(project: Project, key: str, *, by: Actor) -> Project:
    """Stop offering a suggestion, whatever later approvals do to its limit. An admin can still accept it."""
    require_person(project, by, Role.ADMIN, "dismiss a suggested rule")
    suggestion = _find(project, key)
    with project_transaction(project.pk) as log:
        require_person(log.project, by, Role.ADMIN, "dismiss a suggested rule")
        if suggestion is None:
            raise _not_suggested()
        if key not in dismissed_in(log.project):
            log.append("suggestion.dismissed", by, {"key": key})
    return log.project


def _find(project: Project, key: str) -> Suggestion | None:
    return next((suggestion for suggestion in suggestions_for(project) if suggestion.key == key), None)


def _not_suggested() -> NotFound:
    """Raise this only under the lock, which is where a repeated request is recognised."""
    return NotFound(
        "This rule is not suggested now, so nothing was changed. A verdict or a new policy may have ended it."
    )
