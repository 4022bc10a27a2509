"""The labels of handoffs' statuses and operations' states."""

from dataclasses import dataclass

from handoffs.models import Handoff, Status


@dataclass(frozen=True)
class Label:
    text: str
    tone: str = ""  # good, warn, bad, info, or none


_STATUSES: dict[str, Label] = {
    Status.INCOMPLETE: Label("Incomplete", "bad"),
    Status.PENDING: Label("Waiting for a person", "info"),
    Status.REJECTED: Label("Rejected", "bad"),
    Status.EXPIRED: Label("Expired"),
    Status.SUPERSEDED: Label("Superseded"),
    Status.WITHDRAWN: Label("Withdrawn"),
    Status.RECORDED: Label("Note"),
}
OPERATIONS = {
    "": Label("Not started"),
    "started": Label("Started", "info"),
    "in_doubt": Label("In doubt", "warn"),
    "succeeded": Label("Succeeded", "good"),
    "failed": Label("Failed", "bad"),
    "did_not_happen": Label("Did not happen"),
}


def status_label(handoff: Handoff) -> Label:
    """What people approved never reads like what the policy allowed."""
    if handoff.observed:
        return Label("Observed")
    if handoff.paused_by:
        return Label("Held: pause", "warn")
    if handoff.held_by:
        return Label("Held: loop" if handoff.held_by != handoff.task.signoff_id else "Held: sign-off", "warn")
    if handoff.status == Status.REJECTED and handoff.outcome["by"] == "policy":
        return Label("Denied by policy", "bad")
    if handoff.status != Status.APPROVED:
        return _STATUSES[handoff.status]
    if handoff.outcome["by"] != "people":
        return Label("Allowed by policy")
    if handoff.outcome.get("standing"):
        return Label("Standing approval")
    return Label("Edited and approved" if handoff.outcome["edited"] else "Approved", "good")
