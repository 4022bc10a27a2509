"""Every event as one plain sentence, with the words that went with it."""

from collections.abc import Callable
from typing import Any

from handoffs.contracts.values import in_words as value_in_words
from handoffs.models import Event
from handoffs.text import listed
from handrail.web.event_text import SENTENCES

Data = dict[str, Any]

_PLACE = "the {subject} {name}"
_PATTERNS = {
    "project.created": "{who} created the project {name}",
    "project.archived": "{who} archived the project",
    "project.restored": "{who} brought the project back from the archive",
    "member.added": "{who} added {name} as {role}",
    "member.changed": "{who} changed the role of {name} from {was} to {role}",
    "member.removed": "{who} removed {name}, whose role was {was}",
    "member.deactivated": "{who} deactivated the account of {name}",
    "member.reactivated": "{who} reactivated the account of {name}",
    "installation_admin.added": "{who} made {name} an installation admin",
    "installation_admin.removed": "{who} ended the role of {name} as an installation admin",
    "sign_in_link.created": "{who} made a sign-in link for {name}",
    "invitation.accepted": "{who} accepted an invitation from {invited_by}, as {role}",
    "key.revoked": "{who} revoked the key {prefix}…",
    "policy.saved": "{who} saved version {version} of the policy",
    "contract.saved": "{who} saved version {version} of the contract {name}",
    "contract.retired": "{who} retired the contract {name}",
    "memory.written": "{author} wrote version {version} of {namespace}/{key} to memory",
    "task.created": "{who} started the task",
    "task.described": "{who} described the task",
    "handoff.released": "{who} released handoff {number}",
    "review.opened": "A review was opened: {title}",
    "review.changed": "A review changed, so earlier approvals no longer count: {title}",
    "review.settled": "A review was settled",
    "review.expired": "A review expired",
    "review.withdrawn": "A review was withdrawn",
    **{
        f"{subject}.{what}": pattern
        for subject in ("channel", "webhook")
        for what, pattern in {
            **{what: f"{{who}} {what} {_PLACE}" for what in ("changed", "paused", "resumed", "removed")},
            "added": f"{{who}} added {_PLACE}, which sends to {{place}}",
            "secret_replaced": f"{{who}} replaced the secret of {_PLACE}",
            "redelivered": f"{{who}} had {{count}} of the deliveries to {_PLACE} sent again",
        }.items()
    },
}
_VERDICTS = {
    "approve": "approved",
    "reject": "rejected",
    "answer": "answered",
    "continue": "let the agents continue after",
    "reassign": "reassigned the task after",
    "stop": "stopped the task after",
    "happened": "confirmed",
    "did_not_happen": "ruled out",
}
_WAYS_IN = {"password": "password", "two_step": "two-step sign-in", "single_sign_on": "single sign-on"}
_REVIEWS = {"signoff": "a sign-off", "operation": "an operation in doubt"}


def tell(event: Event) -> tuple[str, str]:
    who = event.actor["name"]
    who = {"policy": "The policy", "command line": "The command line"}.get(who, who) if _is_ours(event) else who
    who += " (by personal key)" if event.actor.get("personal_key") else ""
    try:
        return _known(event.type, who, event.data) or _any(event.type, who, event.data)
    except (LookupError, TypeError, AttributeError):
        # An auditor needs the page most when an event is not as it should be.
        return _any(event.type, who, event.data)


def _is_ours(event: Event) -> bool:
    return event.actor["type"] in ("policy", "system")


def _known(type: str, who: str, data: Data) -> tuple[str, str] | None:
    if type in _TELLERS:
        return _TELLERS[type](who, data)
    if type in _PATTERNS:
        sentence = _PATTERNS[type].format_map({**data, "who": who, "subject": type.partition(".")[0]})
        return sentence, data.get("closing") or data.get("goal") or ""
    if type.startswith("handoff.") and "outcome" in data:
        return _settled(type.removeprefix("handoff."), who, data)
    said = SENTENCES[type](who, data) if type in SENTENCES else None
    return (said[1], said[2]) if said else None


def _any(type: str, who: str, data: Any) -> tuple[str, str]:
    return f"{in_words(type)}, by {who}", _facts(data) if isinstance(data, dict) else ""


def in_words(type: str) -> str:
    return type.replace(".", " ").replace("_", " ").capitalize()


def _facts(data: Data) -> str:
    said = {name: ("yes" if value else "no") if isinstance(value, bool) else value for name, value in data.items()}
    return "; ".join(f"{in_words(name)}: {value_in_words(value)}" for name, value in said.items())


def _received(who: str, data: Data) -> tuple[str, str]:
    kind = "an action" if data["kind"] == "action" else f"a {data['kind']}"
    source = f" from {data['from']}" if data["from"] != who else ""
    target = f" to {data['to']}" if data["to"] else ""
    did = "reported" if data["observed"] else "sent"
    ending = "; it was incomplete" if data["status"] == "incomplete" else ""
    return f"{who} {did} handoff {data['number']}, {kind}{source}{target}{ending}", ""


def _settled(status: str, who: str, data: Data) -> tuple[str, str]:
    outcome, handoff = data["outcome"], f"handoff {data['number']}"
    if status in ("expired", "superseded"):
        return f"{handoff.capitalize()} {'expired' if status == 'expired' else 'was superseded'}", outcome["reason"]
    if status == "approved" and outcome["by"] == "people":
        people = listed(outcome["approvers"]) if len(outcome["approvers"]) > 1 else who
        return f"{handoff.capitalize()} was approved{', as edited,' * outcome['edited']} by {people}", outcome["reason"]
    did = {"approved": "allowed", "withdrawn": "withdrew"}.get(status, status)
    return f"{who} {did} {handoff}", outcome["reason"]


def _verdict(who: str, data: Data) -> tuple[str, str]:
    did = "edited and approved" if data.get("edit") else _VERDICTS[data["verdict"]]
    sentence = f"{who} {did} " + _REVIEWS.get(data["kind"], f"a {data['kind']}")
    words = (_facts(data.get("edit", {})), *map(data.get, ("option", "answer", "reason")))
    return sentence + ("" if data["settles"] else "; more approvals are needed"), " — ".join(filter(None, words))


def _key_made(who: str, data: Data) -> tuple[str, str]:
    holder = data["for"]
    agent = "any agent" if holder["name"] == "agent" else f"the agent {holder['name']}"
    owner = f"{holder['name']}’s own use" if holder["type"] == "person" else agent
    return f"{who} made the key {data['prefix']}… for {owner}", data.get("label", "")


def _invitation(did: str) -> Callable[[str, Data], tuple[str, str]]:
    return lambda who, data: (
        f"{who} {did} {data['email'] or data['label'] or 'whoever has the link'}, as {data['role']}",
        "",
    )


_TELLERS: dict[str, Callable[[str, Data], tuple[str, str]]] = {
    "handoff.received": _received,
    "handoff.held": lambda who, data: (
        f"Handoff {data['number']} was held behind a {'loop' if data['kind'] == 'loop' else 'sign-off'}",
        "",
    ),
    "verdict.given": _verdict,
    "project.changed": lambda who, data: (f"{who} changed the project’s settings", _facts(data)),
    "sign_in.reset": lambda who, data: (f"{who} reset the {_WAYS_IN[data['what']]} of {data['name']}", ""),
    "key.created": _key_made,
    "invitation.created": _invitation("invited"),
    "invitation.revoked": _invitation("revoked the invitation for"),
}
