"""What a card shows."""

from typing import Any

from django.db.models import QuerySet

from decisions import briefings
from decisions.briefings import gathering
from decisions.cards import approvals
from decisions.lifecycle import assessment, retries, withdrawal
from decisions.models import Decision, DecisionStatus, Review, ReviewKind
from decisions.proposals import proposals
from decisions.reviews import edits, loop_release
from decisions.task_state import constraints
from handoffs.compare import changes
from handoffs.compare.loops import Loop
from handoffs.document import Document, Kind
from handoffs.flags import FLAGS
from handoffs.models import Handoff, Status
from handoffs.projects.roles import members
from handoffs.text import listed
from handrail.pages.cards.artifacts import Shown, artifacts_of
from handrail.pages.cards.signoff import signoff_card
from handrail.rendering.exact import exact_json
from handrail.web.auth import CurrentUser

_UNPASSED = ("failed", "not_performed")
_PLACES = {
    "arguments": "In the arguments",
    "fields": "Among the handoff's own extra fields",
    "state": "In the state",
    "constraints": "Among the constraints",
    "document": "A standard field of the handoff",
}
_STATEMENTS = {
    "acceptance": "Done when",
    "constraints": "Constraints",
    "decisions": "Says is decided",
    "reason": "Why",
    "summary": "Summary",
    "goal": "Goal",
    "phase": "Phase",
    "allowed_next_action": "Next step",
    "return_when": "Returns when",
    "completed": "Completed",
    "attempted": "Attempted",
    "planned": "Planned",
    "awaiting_approval": "Needs approval",
    "tool": "Tool",
    "operation_key": "Operation key",
}


def review_card(review: Review, current_user: CurrentUser) -> dict[str, Any]:
    if review.task and review.task.erased_at:
        return {"template": "cards/erased.html", "review": review, "task": review.task, "handoff": review.handoff}
    if review.handoff and review.kind == ReviewKind.HANDOFF:
        return handoff_card(review.handoff, review, current_user)
    card = _basics(review, current_user) | {"template": f"cards/{review.kind}.html", "task": review.task}
    if review.kind == ReviewKind.LOOP:
        return card | _loop(review, current_user if card["can_settle"] else None)
    if review.kind == ReviewKind.SIGNOFF:
        return card | signoff_card(review)
    if review.kind == ReviewKind.OPERATION:
        assert review.handoff is not None
        no_retry = retries.why_none_follows(review.project, review.handoff) if review.is_open else ""
        return card | {"handoff": review.handoff, "no_retry": no_retry}
    if review.kind == ReviewKind.QUESTION:
        readbacks = review.handoff.readbacks.all() if review.handoff else []
        return card | {"readbacks": readbacks, "in_force": _in_force(review)}
    return card | {"proposal": review.decision, "in_force": _in_force(review).exclude(pk=review.decision_id or 0)}


def _loop(review: Review, settler: CurrentUser | None) -> dict[str, Any]:
    assert review.task is not None
    loop = Loop.from_json(review.detail["loop"])
    history = review.task.handoffs.filter(number__range=(loop.first, loop.last)).order_by("-number")
    releases = loop_release.foresee(review, settler.actor, settler.roles[review.project]) if settler else []
    sentences = {release.handoff.pk: release.sentence for release in releases}
    held = review.task.handoffs.filter(pk__in=review.detail["held"]).order_by("number")
    return {
        "loop": loop,
        "held": [(handoff, sentences.get(handoff.pk, "")) for handoff in held],
        "approves_held": any(release.outcome == "approved" for release in releases),
        "all_go_on": all(release.outcome in ("approved", "allowed") for release in releases),
        "recent": list(history[:8])[::-1],
    }


def handoff_card(handoff: Handoff, review: Review | None, current_user: CurrentUser) -> dict[str, Any]:
    if handoff.task.erased_at:
        return {"template": "cards/erased.html", "review": review, "task": handoff.task, "handoff": handoff}
    document, is_pending = handoff.doc, handoff.status == Status.PENDING
    asked = edits.as_it_stands(review or Review(), handoff)
    # The card leads with what approving allows, or allowed. The request is beside it, as the edit's "before".
    edit = review.edit if review and (review.is_open or (handoff.outcome or {}).get("edited")) else {}
    return _basics(review, current_user) | {
        "edit": edit,
        "template": "cards/handoff.html",
        "handoff": handoff,
        "task": handoff.task,
        **document_card(document.model_copy(update=edit), goal=handoff.task.goal),
        "artifacts": artifacts_of(handoff),
        "flags": _flags(handoff),
        "in_force": _in_force(handoff),
        "readbacks": handoff.readbacks.all(),
        **_since(handoff),
        **_preview(handoff),
        "arguments_text": exact_json(asked["arguments"]),
        "action_text": asked["allowed_next_action"],
        **_contracts(handoff, edit if review and review.is_open else {}),
        "lifted": constraints.lifted_among(handoff.task, handoff.obligations.constraints) if is_pending else [],
        "can_revoke": current_user.reviews and withdrawal.can_withdraw(handoff, by_person=True),
    }


def document_card(document: Document, *, goal: str = "") -> dict[str, Any]:
    reports = document.kind in (Kind.NOTE, Kind.RETURN)
    ask = document.summary if reports else document.allowed_next_action
    # What would be allowed is never interpreted. A report allows nothing.
    is_markdown = reports and bool(ask)
    ask = ask or document.headline() if reports or document.kind == Kind.ACTION or document.observed else ask
    statements, shown_elsewhere = [], {"tool": document.kind == Kind.ACTION, "goal": document.goal == goal[:120]}
    for name, title in _STATEMENTS.items():
        if (said := getattr(document, name)) and said != ask and not shown_elsewhere.get(name):
            statements.append((name, title, said if isinstance(said, list) else [said]))
    return {
        "doc": document,
        "ask": ask,
        "ask_is_markdown": is_markdown,
        "sections": list(document.fields.items()) if document.text else [],
        "statements": statements,
        "artifacts": [Shown(artifact) for artifact in document.artifacts],
        "unpassed": [check for result in _UNPASSED for check in document.checks if check.result == result],
        "unchecked": sum(check.result == "not_performed" for check in document.checks),
        "passed": [check for check in document.checks if check.result == "passed"],
        "run": document.run.model_dump(exclude_defaults=True),
    }


def _contracts(handoff: Handoff, edit: dict[str, Any]) -> dict[str, Any]:
    """The contracts that the request meets as it now stands, and where their fields were found."""
    terms = assessment.assess(handoff.project, handoff, edit).obligations if edit else handoff.obligations
    beside = [name for name, place in terms.found_in.items() if place not in ("arguments", "document")]
    return {
        "contracts": list(terms.contracts.items()),
        "found_in": [(name, _PLACES[place]) for name, place in terms.found_in.items()],
        "beside_arguments": listed(beside) if handoff.kind == Kind.ACTION else "",
    }


def _flags(handoff: Handoff) -> list[dict[str, Any]]:
    """Each with its place in the list and, for a claimed decision, what people have since made of it."""
    flags = [
        {**flag, "index": index, "template": FLAGS[flag["code"]].template} for index, flag in enumerate(handoff.flags)
    ]
    for flag in flags:
        if FLAGS[flag["code"]].can_become_proposal and "text" in flag:
            flag["recorded"] = proposals.recorded(handoff.task, flag["text"])
    return flags


def _since(handoff: Handoff) -> dict[str, Any]:
    if handoff.follows is None:
        return {}
    before = handoff.task.handoffs.get(pk=handoff.follows)
    return {"before": before, "changes": changes.between(before.doc, handoff.doc)}


def _preview(handoff: Handoff) -> dict[str, Any]:
    if handoff.status != Status.PENDING or handoff.kind not in (Kind.TRANSFER, Kind.DELEGATION):
        return {}
    return {
        "briefing": briefings.as_markdown(gathering.for_task(handoff.task, agent=handoff.receiver, assuming=handoff))
    }


def _basics(review: Review | None, current_user: CurrentUser) -> dict[str, Any]:
    if review is None:
        return {"review": None}
    card: dict[str, Any] = {"review": review, "can_settle": review.is_open and current_user.is_at_least(review.role)}
    if review.task:
        card["comments"] = review.task.events.filter(type="comment.added", review_id=review.pk).order_by("seq")
    if review.is_open:
        card |= approvals_so_far(review, current_user)
        card["assignees"] = members(review.project, review.role) if current_user.reviews else []
    if card["can_settle"]:
        card["obstacle"] = approvals.obstacle(review, current_user.actor, current_user.roles[review.project])
    return card


def approvals_so_far(review: Review, current_user: CurrentUser) -> dict[str, Any]:
    """Who has approved an open card that needs several people, and whether this person would settle it."""
    approvers, name = approvals.counted(review), current_user.person.username
    would_count = current_user.is_at_least(review.role) and not approvals.is_barred(review, name)
    is_last = review.needs > 1 and would_count and approvals.are_enough(review, [*{*approvers, name}])
    return {"approvers": approvers, "is_last_approval": is_last}


def _in_force(subject: Review | Handoff) -> QuerySet[Decision]:
    return proposals.in_scope(subject.project, subject.task).filter(status=DecisionStatus.APPROVED)
