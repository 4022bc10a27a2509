"""Draws a message from the present state of its card or flood."""

from typing import Any

from decisions.cards import approvals, floods
from decisions.cards.placing import asker_of
from decisions.models import Review, ReviewKind
from handoffs.actions.arguments import flatten
from handoffs.projects.roles import role_in
from handoffs.text import listed, shorten
from handrail.notifications.wording.escaping import escape_for_message
from handrail.slack import offers
from handrail.slack.messages import blocks
from handrail.slack.messages.blocks import Block
from handrail.slack.messages.requests import LONGEST_TITLE, Request, request_of
from handrail.slack.models import Link, Message, ProjectSetting, Use
from handrail.web.links import flood_path, path_of, site_url
from handrail.web.titles import allowed_title

Content = dict[str, Any]  # `text`, which notifications show, and `blocks`
_BUTTONS = {
    "approve": ("Approve", {"style": "primary"}),
    "reject": ("Reject…", {"style": "danger"}),
    "answer": ("Answer…", {"style": "primary"}),
}
_RESULTS = {
    "started": "The action is running.",
    "succeeded": "The action succeeded.",
    "failed": "The action failed.",
    "in_doubt": "The action reported no result, so it may or may not have happened.",
    "did_not_happen": "A person found that the action did not happen.",
}


def draw(message: Message, use: str) -> Content:
    review = message.review
    if use == Use.OFF:
        return notice("This project no longer shows its cards in Slack.", address_of(review))
    if not may_read(message):
        return notice("This card is no longer shown to you here.", address_of(review))
    if message.is_flood:
        return _flood(review)
    if review.task and review.task.erased_at:
        return notice("An admin erased the content of this task.", address_of(review))
    if review.is_erased:
        return notice("The content of this card was pruned.", address_of(review))
    return _card(review, use)


def may_read(message: Message) -> bool:
    """Whether the recipient of a direct message is still linked, and still a member of the project."""
    if message.person_id is None:
        return True
    is_linked = Link.objects.filter(person=message.person_id, user_id=message.target).exists()
    return is_linked and role_in(message.review.project, message.person_id) is not None


def use_of(review: Review) -> str:
    return ProjectSetting.of(review.project).use


def address_of(review: Review) -> str:
    return site_url() + path_of(review, review.project)


def notice(text: str, address: str = "", *more: Block) -> Content:
    link = [blocks.buttons(_link(address))] if address else []
    shown = blocks.rich(blocks.paragraph(blocks.cut(text, blocks.LONGEST_TEXT)))
    return {"text": _fallback(text), "blocks": [shown, *more, *link]}


def _fallback(text: str) -> str:
    return escape_for_message(text, 300).replace("&", "&amp;")


def _link(address: str) -> Block:
    return blocks.button("Open in Handrail", "open", url=address)


def _flood(first: Review) -> Content:
    project, agent = first.project, shorten(asker_of(first), 60)
    if first.agent not in project.floods:
        text = f"The flood of cards from “{agent}” in {project.name} has ended. Any that still wait are in the inbox."
        return notice(text, f"{site_url()}/")
    text = (
        f"“{agent}” has opened a flood of {floods.STARTS_AT} cards or more in {project.name}. "
        "You can pause the agent and reject them all. Its further cards send no message."
    )
    # A name can be long enough to take the address past Slack's limit.
    address = site_url() + flood_path(project, first.agent)
    return notice(text, address if len(address) <= blocks.LONGEST_TEXT else f"{site_url()}/")


def _card(review: Review, use: str) -> Content:
    request, title = request_of(review), shorten(allowed_title(review), LONGEST_TITLE)
    place = [review.project.name, review.task.ref if review.task else ""]
    parts = [
        blocks.rich(blocks.paragraph(label=title), blocks.paragraph(shorten(request.lead, 600))),
        *([blocks.rich(blocks.code("\n".join(request.arguments)))] if request.arguments else []),
    ]
    if review.is_open:
        parts += _labelled([("⚠ Warning:", warning) for warning in request.warnings])
        parts += _labelled(request.facts)
        parts += [blocks.note(f"{label} {text}") for label, text in request.context + _comments(review)]
        place += _terms(review)
        ending, state = _offer(review, request, use), ""
    else:
        parts += _labelled(request.facts)
        ending = [*_labelled(_outcome(review)), blocks.buttons(_link(address_of(review)))]
        state = f"{review.get_state_display()}: "
    parts.append(blocks.note(" · ".join(filter(None, place))))
    return {"text": _fallback(f"{state}{title} ({review.project.name})"), "blocks": parts + ending}


def _labelled(texts: list[tuple[str, str]]) -> list[Block]:
    return [blocks.rich(*(part for label, text in texts for part in blocks.labelled(label, text)))] if texts else []


def _comments(review: Review) -> list[tuple[str, str]]:
    if review.task is None:
        return []
    latest = review.task.events.filter(type="comment.added", review_id=review.pk).order_by("-seq")[:3]
    return [(f"{each.actor['name']} commented:", shorten(each.data["text"], 300)) for each in reversed(latest)]


def _terms(review: Review) -> list[str]:
    return [
        f"It waits because {shorten(review.why, 300)}",
        f"Assigned to {review.assignee.username}" if review.assignee else "",
        "Escalated" if review.escalated_at else "",
        f"Expires {review.expires_at:%d %b at %H:%M} UTC" if review.expires_at else "",
    ]


def _offer(review: Review, request: Request, use: str) -> list[Block]:
    approvers = approvals.counted(review)
    value, offered, reasons = offers.Seen.of(review, request, approvers).as_text(), [], []
    for verdict in offers.VERDICTS.get(review.kind, ("",)):
        if refusal := offers.obstacle(review, request, verdict, use):
            reasons.append(refusal.message)
        else:
            label, style = _BUTTONS[verdict]
            offered.append(blocks.button(label, verdict, value=value, **style))
    so_far = f"{len(approvers)} of {review.needs}" + (f", from {listed(approvers)}" if approvers else "")
    return [
        *_labelled([("Approvals:", so_far)] if review.needs > 1 else []),
        *([blocks.note(reasons[0])] if reasons and use == Use.DECIDE else []),
        blocks.buttons(*offered, _link(address_of(review))),
    ]


def _outcome(review: Review) -> list[tuple[str, str]]:
    said = [(f"{review.get_state_display()}:", shorten(review.closing, 300))]
    if review.settled_by and (last := review.verdicts.last()) and (words := last.answer or last.reason):
        said.append(("Answer:" if last.answer else "Reason:", shorten(words, 500)))
    handoff = review.handoff if review.kind == ReviewKind.HANDOFF else None
    if handoff and handoff.operation:
        said.append(("Result:", f"{_RESULTS[handoff.operation_state]} {_gist(handoff.operation['result'])}".strip()))
    if handoff and review.settled_by and handoff.status not in ("approved", "rejected"):
        reason = shorten((handoff.outcome or {}).get("reason", ""), 300)
        said.append(("Since then:", f"The approval has ended ({handoff.status}). {reason}".strip()))
    return said


def _gist(result: Any) -> str:
    parts = [each for each in flatten(result) if not each.is_private][:8]
    return shorten(", ".join(f"{' '.join(each.words)}: {each.text[:200]}".removeprefix(": ") for each in parts), 300)
