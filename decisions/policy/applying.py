"""Evaluates stored handoffs against a policy, either the one in force or a draft."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache
from typing import Any

from pydantic_core import to_json

from decisions.policy import stops
from decisions.policy.evaluation import PolicyResult, evaluate
from decisions.policy.parsing import duration_in_words
from decisions.policy.requests import request_of
from decisions.policy.rules import Policy, Request
from decisions.policy.totals import history, running
from handoffs import clock
from handoffs.compare.loops import HOLDING
from handoffs.db.compiled_queries import Param
from handoffs.db.joined_rows import JoinedQuery
from handoffs.document import Kind
from handoffs.models import Handoff, Project, Status
from handoffs.models.handoffs import HAS_CONTENT, SEEN_TWICE
from handoffs.text import fold, listed

RECENT = 200
# What a preview reads of a handoff.
_TRIED = (
    *("project", "task__ref", "number", "seq", "kind", "sender", "receiver", "actor", "created_at"),
    *("document", "problems", "flags", "phase", "headline"),
)


def apply_policy(
    project: Project, handoff: Handoff, edit: dict[str, Any] | None = None, others: running.Others | None = None
) -> PolicyResult:
    return evaluate(policy_in_force(project), request_now(project, handoff, edit, others))


def policy_in_force(project: Project) -> Policy:
    """Return the policy as it acts, with any rule that went back to asking as a `review` rule."""
    return _parsed(to_json([project.policy, project.stopped_rules]))


@lru_cache(maxsize=64)
def _parsed(stored: bytes) -> Policy:
    policy, stopped = json.loads(stored)
    return stops.with_stops(Policy.model_validate(policy), stopped)


def request_now(
    project: Project, handoff: Handoff, edit: dict[str, Any] | None = None, others: running.Others | None = None
) -> Request:
    """Return the request with its totals as they are now. They are read, unless the caller has loaded `others`."""
    request = request_of(handoff, edit, project)
    if not project.measures:
        return request
    if others is None:
        others = running.load(project, request, now=clock.now(), without=[handoff.pk])
    return running.with_totals(request, running.measures_of(project), others)


def requests_on_arrival(handoffs: Sequence[Handoff], *policies: Policy) -> Iterator[Request]:
    """Yield each of a project's stored handoffs as a request, with the totals of these policies when it arrived.

    The totals count what was really waiting or allowed then, not what a draft would have allowed. Pass all the
    handoffs in one call, with their tasks loaded, since each call reads the log back to before the oldest of them.
    """
    measures = list({measure.id: measure for policy in policies for measure in policy.measures}.values())
    others = history.others_on_arrival(handoffs, measures)
    for handoff in handoffs:
        yield running.with_totals(request_of(handoff), measures, others[handoff.pk])


@dataclass(frozen=True)
class Trial:
    handoff: Handoff
    now: PolicyResult
    draft: PolicyResult
    # How a project setting would stop the handoff. These are set only if the draft comes with a change to that setting.
    stop_now: str = ""
    stop_in_draft: str = ""

    @cached_property
    def treatment_now(self) -> str:
        return self.stop_now or treatment_of(self.now)

    @cached_property
    def treatment_in_draft(self) -> str:
        return self.stop_in_draft or treatment_of(self.draft)

    @property
    def differs(self) -> bool:
        return self.treatment_now != self.treatment_in_draft


def treatment_of(ruling: PolicyResult) -> str:
    """Describe every term of a result in words, so that two results with the same description treat a handoff alike."""
    rule, terms = ruling.rule, [ruling.summary]
    if not rule.allow_self_approval:
        terms.append("no self-approval")
    if rule.decide_on == "site":
        terms.append("decided only on the site")
    if rule.slack_channel:
        terms.append(f"posted to {rule.slack_channel}")
    if rule.escalate_after:
        names = listed(sorted({fold(name) for name in rule.escalate_to}))
        terms.append(f"escalates to {names} after {duration_in_words(rule.escalate_after)}")
    if rule.expires_after:
        terms.append(f"expires after {duration_in_words(rule.expires_after)}")
    return ", ".join(terms)


def preview(
    project: Project, draft: Policy, settings: Mapping[str, bool] | None = None, *, most: int | None = None
) -> list[Trial]:
    """Evaluate recent handoffs, newest first, against both the policy in force and the draft.

    `settings` holds the project settings that would change together with the policy.
    """
    settings = settings or {}
    current, draft, trials = policy_in_force(project), stops.as_if_saved(project, draft), []
    settings_now = {name: not value for name, value in settings.items()}
    recent = _recent("needs_evidence" in settings, most or RECENT).all(project=project)
    for handoff, asked in zip(recent, requests_on_arrival(recent, current, draft), strict=True):
        if all(problem["code"] == "missing_evidence" for problem in handoff.problems):
            now, then = evaluate(current, asked), evaluate(draft, asked)
            trials.append(
                Trial(
                    handoff,
                    now,
                    then,
                    _stopped_by_setting(handoff, now, settings_now),
                    _stopped_by_setting(handoff, then, settings),
                )
            )
    return trials


@cache
def _recent(with_incomplete: bool, most: int) -> JoinedQuery[Handoff]:
    # An erased handoff has lost the tool and the arguments that rules look at.
    rows = Handoff.objects.filter(HAS_CONTENT, project=Param("project")).exclude(kind=Kind.NOTE).exclude(SEEN_TWICE)
    rows = rows if with_incomplete else rows.exclude(status=Status.INCOMPLETE)
    return JoinedQuery(lambda: rows.order_by("-seq")[:most], *_TRIED)


def _stopped_by_setting(handoff: Handoff, ruling: PolicyResult, settings: Mapping[str, bool]) -> str:
    person_started = handoff.number == 1 and (handoff.actor["type"], handoff.actor["name"]) == (
        "person",
        handoff.sender,
    )
    needs_evidence = settings.get("needs_evidence") and handoff.kind == Kind.TRANSFER and not person_started
    if needs_evidence and not handoff.doc.has_evidence():
        return "Refused for lack of evidence"
    is_looping = any(flag["code"] == "loop" and flag.get("cause") in HOLDING for flag in handoff.warnings)
    can_be_held = handoff.kind in (Kind.TRANSFER, Kind.DELEGATION) and ruling.then != "deny"
    return "Held as a loop" if settings.get("loops_hold") and is_looping and can_be_held else ""
