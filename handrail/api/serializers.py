"""Functions that turn model instances into the API's JSON."""

from collections.abc import Sequence
from datetime import datetime
from decimal import Decimal
from typing import Any, cast

from django.db.models import Prefetch, prefetch_related_objects
from django.urls import reverse

from decisions import models as decided
from decisions.cards import approvals
from decisions.cards.storage import card_with_verdicts, verdicts_on
from decisions.policy.totals import evidence
from handoffs import clock, models, pauses
from handoffs.flags import level_of
from handoffs.parsing.keys import kept_as_text
from handrail.api import real_values
from handrail.api.schemas import Decision, Handoff, Pause, Review, Task, Total, Verdict
from handrail.web import links
from handrail.web.event_json import Actor
from handrail.web.key_auth import ApiRequest


def _time(moment: datetime | None) -> str | None:
    return clock.stamp(moment) if moment else None


def _text(value: object) -> str | None:
    return str(value) if value else None


def _url(request: ApiRequest, thing: models.Task | models.Handoff | decided.Review | decided.Decision) -> str:
    return links.base_url(request) + links.path_of(thing, request.auth.project)


def review(request: ApiRequest, row: decided.Review) -> Review:
    return _review(request, row, verdicts_on(row))


def listed_review(request: ApiRequest, row: decided.Review) -> Review:
    """Serialize a review whose verdicts were prefetched, as they are for a list."""
    return _review(request, row, list(row.verdicts.all()))


def _review(request: ApiRequest, row: decided.Review, verdicts: list[decided.Verdict]) -> Review:
    counted = approvals.counted(row) if row.is_open and verdicts else row.settled_by
    last = verdicts[-1] if verdicts and row.state == "settled" else None
    # Someone can approve a card and then reject it. Only the rejection counts.
    current = [each for each in verdicts if each.digest == row.digest and (not last or each.verdict == last.verdict)]
    return {
        "id": str(row.pk),
        "url": _url(request, row),
        "kind": row.kind,
        "state": row.state,
        "digest": row.digest,
        "needs": row.needs,
        "role": row.role,
        "verdicts": [_verdict(each, each in current and each.actor["name"] in counted) for each in verdicts],
        "title": row.title,
        "why": row.why,
        "task_ref": row.task.ref if row.task else None,
        "handoff": _text(row.handoff_id),
        "decision": row.decision.ref if row.decision else None,
        "detail": {name: value for name, value in row.detail.items() if name != "totals"},
        "verdict": last.verdict if last else None,
        "answer": last.answer or None if last else None,
        "edit": row.edit or None,
        "required": row.required,
        "assignee": row.assignee.username if row.assignee else None,
        "expires_at": _time(row.expires_at),
        "escalated_at": _time(row.escalated_at),
        "opened_at": _time(row.opened_at),
        "closed_at": _time(row.closed_at),
        "standing": last.detail.get("standing") if last else None,
        "totals": _totals(request, row.detail, row.handoff, row.edit) if "totals" in row.detail and row.handoff else [],
    }


def _totals(request: ApiRequest, record: dict[str, Any], own: models.Handoff, edit: dict[str, Any]) -> list[Total]:
    totals: list[Any] = [
        {
            "rule": total.rule,
            "of": total.limit.of or None,
            "per": total.limit.per,
            "within": total.limit.within,
            **total.limit.comparisons,
            "sum": _number(total.least),
            "most": None if total.most is None else _number(total.most),
            "requests": total.requests,
            "parts": [
                {
                    "handoff": str(part.handoff.pk),
                    "url": _url(request, part.handoff),
                    "task_ref": part.handoff.task.ref,
                    "status": part.handoff.status,
                    "amount": part.amount,
                }
                for part in total.parts
            ],
        }
        for total in evidence.shown(record, own, edit)
    ]
    return totals


def _number(exact: Decimal) -> float:
    return int(exact) if exact == int(exact) or exact > 2**53 else float(exact)


def _verdict(row: decided.Verdict, counts: bool) -> Verdict:
    answer: Verdict = {
        "verdict": row.verdict,
        "by": row.actor,
        "at": _time(row.at),
        "digest": row.digest,
        "reason": row.reason,
        "counts": counts,
    }
    answer.update(row.detail)
    return answer


def handoffs(request: ApiRequest, rows: Sequence[models.Handoff]) -> list[Handoff]:
    prefetch_related_objects(list(rows), "task")
    asked = {row.pk: row for row in rows if _may_have_card(row)}
    cards = {}
    for card in decided.Review.objects.filter(kind="handoff", handoff__in=asked).prefetch_related("verdicts"):
        assert card.handoff_id is not None
        card.task = asked[card.handoff_id].task
        cards[card.handoff_id] = listed_review(request, card)
    return [_handoff(request, row, cards.get(row.pk)) for row in rows]


def _may_have_card(row: models.Handoff) -> bool:
    """Return whether the handoff can have a card. It never has one if it was settled at once or only recorded."""
    outcome = row.outcome or {}
    return row.status not in ("recorded", "incomplete") and outcome.get("by") != "policy" and "standing" not in outcome


def handoff(request: ApiRequest, row: models.Handoff) -> Handoff:
    card, verdicts = card_with_verdicts(row) if _may_have_card(row) else (None, [])
    return _handoff(request, row, _review(request, card, verdicts) if card else None)


def _handoff(request: ApiRequest, row: models.Handoff, card: Review | None) -> Handoff:
    answer: Handoff = {
        "id": str(row.pk),
        "url": _url(request, row),
        "task_ref": row.task.ref,
        "number": row.number,
        "kind": row.kind,
        "from": row.sender,
        "to": row.receiver or None,
        "status": row.status,
        "observed": row.observed,
        "inferred": row.observed and row.document.get("run", {}).get("fields", {}).get("inferred") is True,
        "erased": row.is_erased,
        "phase": row.phase or None,
        "document": row.document,
        "kept_as_text": kept_as_text(row.doc) if "text" in row.document else [],
        "problems": row.problems,
        "flags": [flag | {"level": level_of(flag)} for flag in row.flags],
        "contracts": [{"name": name, "version": version} for name, version in row.obligations.contracts.items()],
        "found_in": row.obligations.found_in,
        "checksum": row.obligations.checksum if "checksum" in row.document else None,
        "review": card,
        "held_by": _text(row.held_by),
        "pause": _pause_on(request, row),
        "loop_answer": row.loop_answer or None,
        "superseded_by": _text(row.superseded_by),
        "closes": _text(row.closes),
        "operation": row.operation,
        "outcome": _outcome(request, row),
        "actor": row.actor,
        "created_at": _time(row.created_at),
        "occurred_at": _time(row.occurred_at),
    }
    return real_values.put_back(request, row, answer) if request.auth.project.masking_key else answer


def _pause_on(request: ApiRequest, row: models.Handoff) -> Pause | None:
    # A write read the project again under its lock, and may have met a pause that is newer than the request.
    project = row.project if models.Handoff.project.is_cached(row) else request.auth.project
    found = row.pause_in(project) if project.pauses and row.can_be_paused else None
    return pause(request, found) if found else None


def pause(request: ApiRequest, standing: pauses.Pause) -> Pause:
    return {
        "id": standing.id,
        "url": links.base_url(request) + reverse("pauses", args=[request.auth.project.slug]),
        "agent": standing.agent or None,
        "tool": standing.tool or None,
        "task": standing.task or None,
        "reason": standing.reason,
        "message": standing.message,
        "actor": cast("Actor", standing.actor),
        "created_at": standing.at,
    }


def _outcome(request: ApiRequest, row: models.Handoff) -> Any:
    if row.outcome and row.outcome.get("totals"):
        return row.outcome | {"totals": _totals(request, row.outcome, row, {})}
    return row.outcome


def task(request: ApiRequest, row: models.Task) -> Task:
    loop = row.current_loop
    return {
        "ref": row.ref,
        "url": _url(request, row),
        "goal": row.goal,
        "plan": row.plan,
        "acceptance": row.acceptance,
        "owner": row.owner or None,
        "state": row.state,
        "stalled": row.is_stalled,
        "phase": row.phase or None,
        "phases": [{**phase, "signed_off": index < row.phase_index} for index, phase in enumerate(row.phases)],
        "constraints": [
            {"id": item.pk, "text": item.text, "handoff": str(item.handoff_id)}
            for item in row.constraints.all()
            if not item.lifted_at
        ],
        "loop": {**row.loop, "message": loop.message, "review": _text(row.loop_card_id)} if loop else None,
        "agents": row.agents,
        "handoffs": row.handoff_count,
        "erased_at": _time(row.erased_at),
        "pruned_at": _time(row.pruned_at),
        "hold": row.hold,
        "created_at": _time(row.created_at),
        "updated_at": _time(row.updated_at),
    }


def decisions(request: ApiRequest, rows: Sequence[decided.Decision]) -> list[Decision]:
    related = ("task", "resolver", "replaces", "replacements", "reviews__verdicts", "reviews__task")
    latest = models.Handoff.objects.only("id").order_by("-seq")[:100]
    prefetch_related_objects(list(rows), *related, Prefetch("cited_by", latest, to_attr="citing"))
    return [_decision(request, row) for row in rows]


def _decision(request: ApiRequest, row: decided.Decision) -> Decision:
    successor = row.replaced_by
    return {
        "ref": row.ref,
        "url": _url(request, row),
        "text": row.text,
        "status": row.status,
        "task_ref": row.task.ref if row.task else None,
        "rule": row.rule,
        "options": row.options,
        "option": row.option or None,
        "resolver": row.resolver.username if row.resolver else None,
        "replaces": row.replaces.ref if row.replaces else None,
        "replaced_by": successor.ref if successor else None,
        "proposed_by": row.proposed_by,
        "proposed_at": _time(row.proposed_at),
        "decided_by": row.decided_by,
        "decided_at": _time(row.decided_at),
        "reason": row.reason,
        "link": row.link,
        "cited_by": [str(handoff.pk) for handoff in row.citing],
        "review": listed_review(request, row.reviews.all()[0]),
    }
