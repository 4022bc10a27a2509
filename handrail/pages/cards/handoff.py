"""What a handoff's card shows. The handoff's own page shows the same, with or without a card."""

from typing import Any

from decisions import briefings
from decisions.briefings import gathering
from decisions.lifecycle import assessment, withdrawal
from decisions.models import Review
from decisions.proposals import proposals
from decisions.reviews import edits
from decisions.task_state import constraints
from handoffs.compare import changes
from handoffs.document import Document, Kind
from handoffs.flags import FLAGS, level_of, warnings_among
from handoffs.masks import has_masks
from handoffs.models import Handoff, Project, Status
from handoffs.parsing.keys import other_fields
from handoffs.text import listed
from handrail.pages.cards.artifacts import Shown, artifacts_card, artifacts_of
from handrail.pages.cards.citations import cited_and_claimed
from handrail.pages.cards.context import common_context, decisions_in_force
from handrail.pages.cards.heading import heading_of
from handrail.pages.cards.offers import offers_on
from handrail.pages.cards.precedents import precedents_of
from handrail.pages.cards.returned import changes_since
from handrail.pages.cards.revisions import SentBack
from handrail.pages.cards.rounds import previous_round
from handrail.pages.cards.totals import totals_of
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
    "decisions": "Says this was decided",
    "reason": "Why",
    "summary": "Summary",
    "goal": "Goal",
    "phase": "Phase",
    "allowed_next_action": "Next step",
    "return_when": "Report back when",
    "completed": "Completed",
    "attempted": "Attempted",
    "planned": "Planned",
    "awaiting_approval": "Needs approval",
    "tool": "Tool",
    "operation_key": "Operation key",
}


def context(review: Review, current_user: CurrentUser) -> dict[str, Any]:
    assert review.handoff is not None
    return _details(review.handoff, review, current_user)


def handoff_card(handoff: Handoff, review: Review | None, current_user: CurrentUser) -> dict[str, Any]:
    if handoff.is_erased:
        return {"template": "cards/erased.html", "review": review, "task": handoff.task, "handoff": handoff}
    return {
        "template": "cards/handoff.html",
        **common_context(review, current_user),
        **_details(handoff, review, current_user),
    }


def _details(handoff: Handoff, review: Review | None, current_user: CurrentUser) -> dict[str, Any]:
    document, is_pending = handoff.doc, handoff.status == Status.PENDING
    asked = edits.as_it_stands(review or Review(), handoff)
    # The card leads with what approving allows, or allowed. The request is beside it, as the edit's "before".
    edit = review.edit if review and (review.is_open or (handoff.outcome or {}).get("edited")) else {}
    earlier = previous_round(handoff)
    sent_back = SentBack.of_handoff(earlier if document.artifacts else None)
    artifacts = artifacts_card(document, artifacts_of(handoff, sent_back), sent_back, is_edited="arguments" in edit)
    return {
        "edit": edit,
        "handoff": handoff,
        "task": handoff.task,
        **document_card(document.model_copy(update=edit), goal=handoff.task.goal, project=handoff.project),
        **artifacts,
        **_flags(handoff),
        "in_force": decisions_in_force(handoff),
        "readbacks": handoff.readbacks.all() if handoff.kind in (Kind.TRANSFER, Kind.DELEGATION) else [],
        **heading_of(handoff, review, edit),
        "returned": earlier and changes_since(earlier, handoff, artifacts["covered_arguments"]),
        **precedents_of(handoff, edit, last_round=earlier),
        "totals": totals_of(handoff, review),
        "offers": offers_on(review, handoff) if current_user.reviews else [],
        "standing": review.standing_approvals.first() if review and not review.is_open else None,
        **_since(handoff),
        **_preview(handoff),
        "arguments_text": exact_json(asked["arguments"]),
        "has_masks": bool(handoff.project.masking_key) and not handoff.observed and has_masks(asked["arguments"]),
        "action_text": asked["allowed_next_action"],
        **_contracts(handoff, edit if review and review.is_open else {}),
        "lifted": constraints.lifted_among(handoff.task, handoff.obligations.constraints) if is_pending else [],
        "can_revoke": current_user.reviews and withdrawal.can_withdraw(handoff, by_person=True),
    }


def document_card(document: Document, *, goal: str = "", project: Project | None = None) -> dict[str, Any]:
    reports = document.kind in (Kind.NOTE, Kind.RETURN)
    ask = document.summary if reports else document.allowed_next_action
    # Text that would be allowed is shown exactly as it is. Only a report, which allows nothing, is read as Markdown.
    is_markdown = reports and bool(ask)
    ask = ask or document.headline() if reports or document.kind == Kind.ACTION or document.observed else ask
    statements, shown_elsewhere = [], {"tool": document.kind == Kind.ACTION, "goal": document.goal == goal[:120]}
    fields = other_fields(document)
    cited, claimed = cited_and_claimed(document.decisions, project)
    for name, title in _STATEMENTS.items():
        said = claimed if name == "decisions" else getattr(document, name)
        if said and said != ask and not shown_elsewhere.get(name):
            statements.append((name, title, said if isinstance(said, list) else [said]))
    return {
        "doc": document,
        "ask": ask,
        "ask_is_markdown": is_markdown,
        "sections": list(fields.items()) if document.text else [],
        "other_fields": fields,
        "statements": statements,
        "cited": cited,
        **artifacts_card(document, [Shown(artifact) for artifact in document.artifacts], SentBack(), is_edited=False),
        "unpassed": [check for result in _UNPASSED for check in document.checks if check.result == result],
        "unchecked": sum(check.result == "not_performed" for check in document.checks),
        "passed": [check for check in document.checks if check.result == "passed"],
        "run": document.run.model_dump(exclude_defaults=True, exclude={"context"}),
    }


def _contracts(handoff: Handoff, edit: dict[str, Any]) -> dict[str, Any]:
    """Return the contracts that the request meets as it now stands, and where their fields were found."""
    terms = assessment.assess(handoff.project, handoff, edit).obligations if edit else handoff.obligations
    beside = [name for name, place in terms.found_in.items() if place not in ("arguments", "document")]
    return {
        "contracts": list(terms.contracts.items()),
        "found_in": [(name, _PLACES[place]) for name, place in terms.found_in.items()],
        "beside_arguments": listed(beside) if handoff.kind == Kind.ACTION else "",
    }


def _flags(handoff: Handoff) -> dict[str, Any]:
    """Return each flag with its index and, for a claimed decision, the proposal that people have made of it."""
    flags = [
        {**flag, "index": index, "template": FLAGS[flag["code"]].template} for index, flag in enumerate(handoff.flags)
    ]
    for flag in flags:
        if FLAGS[flag["code"]].can_become_proposal and "text" in flag:
            flag["recorded"] = proposals.recorded(handoff.task, flag["text"])
    return {"warnings": warnings_among(flags), "infos": [flag for flag in flags if level_of(flag) == "info"]}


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
