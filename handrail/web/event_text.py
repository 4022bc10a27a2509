"""The events that a timeline shows between its handoffs, in words."""

from collections.abc import Callable
from typing import Any

from handoffs.compare.loops import Loop
from handoffs.text import listed, shorten
from handrail.web.labels import Label

# A tag, a sentence and a quotation; or nothing, for an event that shows on another row.
Said = tuple[Label, str, str] | None
Teller = Callable[[str, dict[str, Any]], Said]


def _sentence(label: Label, text: str, quote: str = "reason") -> Teller:
    return lambda who, data: (label, text.format_map({**data, "who": who}), data.get(quote) or "")


def _loop_flagged(who: str, data: dict[str, Any]) -> Said:
    loop = Loop.from_json(data)
    return Label("Long run" if loop.cause == "unattended" else "Loop", "warn"), loop.message, ""


def _opened(who: str, data: dict[str, Any]) -> Said:
    if data["kind"] == "signoff":
        return Label("Sign-off", "info"), f"Approvers were asked: {data['title']}", ""
    return Label("Question", "info"), "A person was asked", data["title"]


def _verdict(who: str, data: dict[str, Any]) -> Said:
    kind, verdict = data["kind"], data["verdict"]
    if kind == "question":
        return (
            Label("Answered", "good"),
            f"{who} answered",
            " — ".join(filter(None, map(data.get, ("option", "answer")))),
        )
    if kind == "loop" and verdict in ("answer", "continue"):
        did = "answered the agents" if verdict == "answer" else "let the agents continue"
        return Label("Loop ended", "good"), f"{who} {did}", data.get("answer") or data["reason"]
    if verdict == "did_not_happen" and not data["settles"]:
        return (
            Label("Approval"),
            f"{who} said that it did not happen; another attempt needs more approvals",
            data["reason"],
        )
    if verdict == "approve" and (not data["settles"] or (kind == "signoff" and data["reason"])):
        did = "signed" if kind == "signoff" else "edited and approved" if data.get("edit") else "approved"
        return Label("Approval"), f"{who} {did}{'' if data['settles'] else '; more are needed'}", data["reason"]
    return None


def _readback(who: str, data: dict[str, Any]) -> Said:
    label = Label("Readback matches", "good") if data["matches"] else Label("Readback differs", "warn")
    return label, f"{data['agent']} read back handoff {data['number']}", ""


def _signed_off(who: str, data: dict[str, Any]) -> Said:
    following = f"; {data['next']} begins" if data["next"] else ""
    return Label("Signed off", "good"), f"{listed(data['approvers'])} signed off {data['phase']}{following}", ""


def _edited(who: str, data: dict[str, Any]) -> Said:
    after = {name: value if isinstance(value, str) else "; ".join(value) for name, value in data["after"].items()}
    now = "\n".join(f"{name.capitalize()}: {shorten(value, 200) or 'none'}" for name, value in after.items())
    return Label("Task edited"), f"{who} edited the task", now


def _assigned(who: str, data: dict[str, Any]) -> Said:
    return Label("Assigned"), f"{who} assigned a review to {data['to'] or 'nobody'}", ""


def _escalated(who: str, data: dict[str, Any]) -> Said:
    return Label("Escalated", "warn"), f"It had waited too long, and went to {listed(data['to'])}", data["title"]


_ATTEMPT = "Attempt {attempt} of handoff {number}"
SENTENCES: dict[str, Teller] = {
    "loop.flagged": _loop_flagged,
    "verdict.given": _verdict,
    "review.opened": _opened,
    "review.assigned": _assigned,
    "review.escalated": _escalated,
    "readback.recorded": _readback,
    "comment.added": _sentence(Label("Comment"), "{who} commented", "text"),
    "constraint.lifted": _sentence(Label("Lifted", "good"), "{who} lifted the constraint “{text}”"),
    "phase.signed_off": _signed_off,
    "phase.sent_back": _sentence(Label("Sent back", "bad"), "{who} sent {phase} back"),
    "phases.changed": _sentence(Label("Task edited"), "{who} changed the phases"),
    "operation.started": _sentence(Label("Started", "info"), f"{_ATTEMPT} was granted"),
    "operation.succeeded": _sentence(Label("Succeeded", "good"), f"{_ATTEMPT} succeeded, says {{who}}"),
    "operation.failed": _sentence(Label("Failed", "bad"), f"{_ATTEMPT} failed, says {{who}}"),
    "operation.doubted": _sentence(Label("In doubt", "warn"), f"{_ATTEMPT} has no result"),
    "operation.ruled_out": _sentence(Label("Did not happen"), f"{_ATTEMPT} did not happen, says {{who}}"),
    "operation.refused": _sentence(Label("Refused", "bad"), "Handoff {number} was not allowed to start"),
    "decision.proposed": _sentence(Label("Proposal"), "{who} proposed {ref}", "text"),
    "decision.approved": _sentence(Label("Decision", "good"), "{who} decided {ref}", "text"),
    "decision.rejected": _sentence(Label("Proposal rejected", "bad"), "{who} rejected {ref}"),
    "decision.superseded": _sentence(Label("Replaced"), "{ref} is no longer in force"),
    "decision.withdrawn": _sentence(Label("Withdrawn"), "{who} withdrew {ref}"),
    "task.claimed": _sentence(Label("Claimed"), "{owner} took the task"),
    "task.edited": _edited,
    "task.reassigned": _sentence(Label("Reassigned", "good"), "{who} gave the task to {to}"),
    "task.finished": _sentence(Label("Done", "good"), "{who} finished the task", "summary"),
    "task.closed": _sentence(Label("Closed"), "{who} closed the task"),
    "task.erased": _sentence(Label("Erased", "bad"), "{who} erased the task’s content"),
    "task.reopened": _sentence(Label("Reopened"), "{who} reopened the task"),
}
