"""Decides whether a standing approval covers a request that the policy sends for review."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import lru_cache

from django.db.models import BigIntegerField
from django.db.models.functions import Coalesce

from decisions.cards import approvals
from decisions.models import Review, StandingApproval
from decisions.policy.evaluation import PolicyResult
from decisions.policy.rules import Limit, Policy, Request, When
from handoffs.db.compiled_queries import CompiledQuery, Param
from handoffs.flags import FLAGS
from handoffs.models import Handoff, Key, Project, Role
from handoffs.projects.roles import role_in

# With an OR on the task, SQLite would read every standing approval that ever had no task.
_ITS_TASK = Coalesce("only_task", Param("task_id"), output_field=BigIntegerField())
_ACTIVE = CompiledQuery(
    lambda: StandingApproval.objects.alias(its_task=_ITS_TASK).filter(
        StandingApproval.active(Param("now")), project=Param("project"), its_task=Param("task_id")
    )
)


@dataclass(frozen=True)
class Candidate:
    """An active standing approval, with the role that its maker has now."""

    standing: StandingApproval
    when: When
    role: Role | None


def load(project: Project, request: Request, task_id: int | None, *, now: datetime) -> list[Candidate]:
    """Read the standing approvals that may cover the request, oldest first."""
    if not (project.standing_until and project.standing_until > now):
        return []
    found, roles = [], dict[tuple[int, int | None], Role | None]()
    for standing in sorted(_ACTIVE.all(project=project, task_id=task_id or 0, now=now), key=lambda row: row.seq):
        # Erasure leaves no conditions, which must never be read as "everything".
        if standing.when and (when := _parsed(json.dumps(standing.when))).may_concern(request):
            maker = (standing.person_id, standing.actor.get("key_id"))
            if maker not in roles:
                roles[maker] = role_of_maker(project, standing)
            found.append(Candidate(standing, when, roles[maker]))
    return found


@lru_cache(maxsize=512)
def _parsed(when: str) -> When:
    return When.model_validate(json.loads(when))


def role_of_maker(project: Project, standing: StandingApproval) -> Role | None:
    """Return None if the maker has left, or made it with a personal key that no longer works."""
    key_id = standing.actor.get("key_id")
    if key_id and not (project.allows_personal_keys and Key.objects.filter(pk=key_id, revoked_at=None).exists()):
        return None
    return role_in(project, standing.person_id)


def first_to_cover(
    candidates: Sequence[Candidate], handoff: Handoff, request: Request, policy: Policy, ruling: PolicyResult
) -> StandingApproval | None:
    """This makes no query."""
    for candidate in candidates:
        if covers(candidate.when, request, policy, ruling) and _could_approve_alone(candidate, handoff, ruling):
            return candidate.standing
    return None


def covers(when: When, request: Request, policy: Policy, ruling: PolicyResult) -> bool:
    """Whether the conditions match, and nothing calls for a person that their maker did not name."""
    named_totals = {_subject(limit) for _, limit in when.limits}
    return (
        ruling.then == "review"
        and when.fits(request) is True
        and not any(FLAGS[code].review_reason for code in request.flags)
        and all(_waives(when, code) for code in request.warnings)
        and all(_subject(total.limit) in named_totals for total in ruling.totals)
        and not _is_in_doubt(policy, request)
    )


def _subject(limit: Limit) -> tuple[str, frozenset[str], int]:
    return limit.of, frozenset(limit.per), limit.within


def _waives(when: When, code: str) -> bool:
    return not FLAGS[code].waits_behind_card and (code in when.flag or when.names_warning(code))


def _is_in_doubt(policy: Policy, request: Request) -> bool:
    """Whether the policy could not tell which of its rules applies."""
    for rule in policy.rules:
        if (fit := rule.when.fits(request)) and not rule.or_stricter:
            return False
        # An `allow` rule for any tool's small amounts says nothing about a tool that takes no amount.
        is_for_others = rule.then == "allow" and not rule.when.tool and rule.when.lacks_every_argument(request)
        if fit is None and not is_for_others:
            return True
    return False


def _could_approve_alone(candidate: Candidate, handoff: Handoff, ruling: PolicyResult) -> bool:
    rule, maker = ruling.rule, candidate.standing.actor
    card = Review(role=rule.role, allows_self_approval=rule.allow_self_approval, submitters=[handoff.actor])
    is_own = maker.get("personal_key") and approvals.was_sent_by_personal_key(card, maker["person_id"])
    return rule.approvals == 1 and not is_own and approvals.would_count(card, maker["name"], candidate.role)
