"""The functions that put events into words. The table in `handoffs.events` says which one each type uses.

Each takes the actor's name and the event's data. What it returns is plain text, which the caller must escape.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

from handoffs.compare.loops import Loop
from handoffs.contracts.values import in_words
from handoffs.pauses import scope_in_words
from handoffs.text import listed, shorten

Data = dict[str, Any]


class Text(NamedTuple):
    sentence: str
    quote: str = ""  # the words that came with the event, such as a reason or a comment


class Tag(NamedTuple):
    """The label before an entry on a timeline."""

    text: str
    tone: str = ""  # good, warn, bad, info, or none


class TimelineText(NamedTuple):
    tag: Tag
    text: Text
    handoff_status: str = ""  # the status that the event gave its handoff, whose own entry may show that already


TextFunction = Callable[[str, Data], Text]
TimelineFunction = Callable[[str, Data], TimelineText | None]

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
_CARDS = {"signoff": "a sign-off", "operation": "an operation in doubt"}
_WITH_OWN_ENTRIES = ("handoff", "loop", "signoff", "proposal", "operation")  # their effects appear on timelines
_SIGN_IN_METHODS = {"password": "password", "two_step": "two-step sign-in", "single_sign_on": "single sign-on"}


def says(pattern: str, *, quote: str = "") -> TextFunction:
    """Fill `pattern` from the event's data and `{who}`. `quote` names the key of the data to quote after it."""
    return lambda who, data: Text(pattern.format_map({**data, "who": who}), (data.get(quote) or "") if quote else "")


def generic(type: str, who: str, data: Any) -> Text:
    """Describe an event of any type, whatever its data holds."""
    return Text(f"{readable_name(type)}, by {who}", _list_values(data) if isinstance(data, dict) else "")


def readable_name(name: str) -> str:
    return name.replace(".", " ").replace("_", " ").capitalize()


def _list_values(data: Data) -> str:
    values = {name: ("yes" if value else "no") if isinstance(value, bool) else value for name, value in data.items()}
    return "; ".join(f"{readable_name(name)}: {in_words(value)}" for name, value in values.items())


def file_deleted(who: str, data: Data) -> Text:
    causes = {
        "erased": "the last task that named it was erased or pruned",
        "forgotten": "it mentioned a person to be forgotten",
    }
    return Text(
        f"The file {data['file']} was deleted, because {causes.get(data['cause'], 'no handoff named it in time')}"
    )


def memory_deleted(who: str, data: Data) -> Text:
    count = data["versions"]
    return Text(f"{who} deleted {count} version{'s' * (count != 1)} of a memory value")


def handoff_received(who: str, data: Data) -> Text:
    kind = "an action" if data["kind"] == "action" else f"a {data['kind']}"
    source = f" from {data['from']}" if data["from"] != who else ""
    target = f" to {data['to']}" if data["to"] else ""
    did = "reported" if data["observed"] else "sent"
    ending = "; it was incomplete" if data["status"] == "incomplete" else ""
    return Text(f"{who} {did} handoff {data['number']}, {kind}{source}{target}{ending}")


def handoff_held(who: str, data: Data) -> Text:
    card = "loop" if data["kind"] == "loop" else "sign-off"
    return Text(f"Handoff {data['number']} was held to wait for a verdict on a {card}")


def handoff_settled(pattern: str) -> TextFunction:
    """Like `says`, and quote the reason in the handoff's outcome."""
    return lambda who, data: Text(says(pattern)(who, data).sentence, data["outcome"]["reason"])


def handoff_approved(who: str, data: Data) -> Text:
    outcome = data["outcome"]
    if outcome["by"] != "people":
        return Text(f"{who} allowed handoff {data['number']}", outcome["reason"])
    people = listed(outcome["approvers"]) if len(outcome["approvers"]) > 1 else who
    edited = ", as edited," if outcome["edited"] else ""
    return Text(f"Handoff {data['number']} was approved{edited} by {people}", outcome["reason"])


def standing_given(who: str, data: Data) -> Text:
    task = f" on {data['task_ref']}" if data["task_ref"] else ""
    uses = f"up to {data['uses']:,} " if data["uses"] else ""
    until = f"{data['expires_at'][:10]} {data['expires_at'][11:16]} UTC"
    sentence = f"{who} gave the standing approval {data['ref']}, for {uses}later requests{task} until {until}"
    return Text(sentence, data["conditions"])


def handoff_withdrawn_on_timeline(who: str, data: Data) -> TimelineText:
    text = Text(f"{who} withdrew handoff {data['number']}", data["outcome"].get("reason") or "")
    return TimelineText(Tag("Withdrawn"), text, "withdrawn")


def review_opened_on_timeline(who: str, data: Data) -> TimelineText:
    if data["kind"] == "signoff":
        return TimelineText(Tag("Sign-off", "info"), Text(f"Approvers were asked: {data['title']}"))
    return TimelineText(Tag(data["kind"].capitalize(), "info"), Text("A person was asked", data["title"]))


def review_assigned(who: str, data: Data) -> Text:
    return Text(f"{who} assigned a review to {data['to'] or 'nobody'}")


def review_escalated(who: str, data: Data) -> Text:
    return Text(f"It had waited too long, and went to {listed(data['to'])}", data["title"])


def verdict_given(who: str, data: Data) -> Text:
    did = (
        "edited and approved"
        if data.get("edit")
        else _VERDICTS.get(data["verdict"], f"gave the verdict “{data['verdict']}” on")
    )
    sentence = f"{who} {did} " + _CARDS.get(data["kind"], f"a {data['kind']}")
    words = (_list_values(data.get("edit", {})), *map(data.get, ("option", "answer", "reason")), *_comments(data))
    return Text(sentence + ("" if data["settles"] else "; more approvals are needed"), " — ".join(filter(None, words)))


def _comments(data: Data) -> list[str]:
    return [
        f"{each['artifact']}, line {each.get('file_line', each['line'])}: {each['text']}"
        for each in data.get("comments", ())
    ]


def verdict_on_timeline(who: str, data: Data) -> TimelineText | None:
    """Return None for a verdict whose effect has an entry of its own, such as a reassignment."""
    kind, verdict = data["kind"], data["verdict"]
    if kind == "handoff" and data.get("settles") and "number" in data:
        status, tone = ("approved", "good") if verdict == "approve" else ("rejected", "bad")
        did = "edited and approved" if data.get("edit") else status
        text = Text(
            f"{who} {did} handoff {data['number']}", "\n".join(filter(None, (data.get("reason"), *_comments(data))))
        )
        return TimelineText(Tag(status.capitalize(), tone), text, status)
    if kind == "question":
        answer = " — ".join(filter(None, map(data.get, ("option", "answer"))))
        return TimelineText(Tag("Answered", "good"), Text(f"{who} answered", answer))
    if kind == "loop" and verdict in ("answer", "continue"):
        did = "answered the agents" if verdict == "answer" else "let the agents continue"
        return TimelineText(Tag("Loop ended", "good"), Text(f"{who} {did}", data.get("answer") or data["reason"]))
    if verdict == "did_not_happen" and not data["settles"]:
        sentence = f"{who} said that it did not happen; another attempt needs more approvals"
        return TimelineText(Tag("Approval"), Text(sentence, data["reason"]))
    if verdict == "approve" and (not data["settles"] or (kind == "signoff" and data["reason"])):
        did = "signed" if kind == "signoff" else "edited and approved" if data.get("edit") else "approved"
        sentence = f"{who} {did}{'' if data['settles'] else '; more are needed'}"
        return TimelineText(Tag("Approval"), Text(sentence, data["reason"]))
    return None if kind in _WITH_OWN_ENTRIES else TimelineText(Tag("Verdict"), verdict_given(who, data))


def task_edited(who: str, data: Data) -> Text:
    after = {name: value if isinstance(value, str) else "; ".join(value) for name, value in data["after"].items()}
    now = "\n".join(f"{name.capitalize()}: {shorten(value, 200) or 'none'}" for name, value in after.items())
    return Text(f"{who} edited the task", now)


def task_erased(who: str, data: Data) -> Text:
    if "pruned_seq" not in data:
        return Text(f"{who} erased the task’s content", data.get("reason") or "")
    return Text(f"{who} pruned {'' if data['is_last'] else 'a part of '}the task’s content")


def task_erased_on_timeline(who: str, data: Data) -> TimelineText | None:
    if "pruned_seq" not in data:
        return TimelineText(Tag("Erased", "bad"), task_erased(who, data))
    return TimelineText(Tag("Pruned"), Text("The content up to here was pruned")) if data["is_last"] else None


def phase_signed_off(who: str, data: Data) -> Text:
    following = f"; {data['next']} begins" if data["next"] else ""
    return Text(f"{listed(data['approvers'])} signed off {data['phase']}{following}")


def loop_flagged(who: str, data: Data) -> Text:
    return Text(Loop.from_json(data).message)


def loop_on_timeline(who: str, data: Data) -> TimelineText:
    tag = Tag("Long run" if data["cause"] == "unattended" else "Loop", "" if data.get("is_advancing") else "warn")
    return TimelineText(tag, loop_flagged(who, data))


def readback_recorded(who: str, data: Data) -> Text:
    return Text(f"{data['agent']} read back handoff {data['number']}")


def readback_on_timeline(who: str, data: Data) -> TimelineText:
    tag = Tag("Readback matches", "good") if data["matches"] else Tag("Readback differs", "warn")
    return TimelineText(tag, readback_recorded(who, data))


def project_changed(who: str, data: Data) -> Text:
    return Text(f"{who} changed the project’s settings", _list_values(data))


def slack_changed(who: str, data: Data) -> Text:
    if data["use"] == "off":
        return Text(f"{who} turned Slack off")
    channel = f"the channel {data['channel']}" if data["channel"] else "no default channel"
    return Text(
        f"{who} set Slack to show cards, with {channel} and deciding {'on' if data['use'] == 'decide' else 'off'}"
    )


def pause(did: str) -> TextFunction:
    return lambda who, data: Text(
        f"{who} {did} {scope_in_words(data['agent'], data['tool'], data['task_ref'])}", data.get("reason", "")
    )


def invitation(did: str) -> TextFunction:
    return lambda who, data: Text(
        f"{who} {did} {data['email'] or data['label'] or 'whoever has the link'}, as {data['role']}"
    )


def key_created(who: str, data: Data) -> Text:
    holder = data["for"]
    agent = "any agent" if holder["name"] == "agent" else f"the agent {holder['name']}"
    owner = f"{holder['name']}’s own use" if holder["type"] == "person" else agent
    return Text(f"{who} made the key {data['prefix']}… for {owner}", data.get("label", ""))


def sign_in_reset(who: str, data: Data) -> Text:
    return Text(f"{who} reset the {_SIGN_IN_METHODS[data['what']]} of {data['name']}")
