"""The table of event types. An event can be appended only if its type has a row here.

Wording needs no database, so a row names its function directly. Notifying, verifying and indexing belong to higher
layers, which this module must not import. For those a row holds a name, such as `verifies="task"`, and the code of
that layer looks its rows up by that name. `tests/app/test_event_table.py` checks that it uses every name.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal, Protocol

from handoffs import clock
from handoffs.events import wording as text
from handoffs.events.wording import Data, Tag, Text, TextFunction, TimelineFunction, TimelineText, says

# The functions are in `handrail.notifications.audience.AUDIENCES`.
Audience = Literal["deciders", "deciders_if_approvals_lost", "assignee", "escalation", "reviewers"]
# What `decisions.audit.verify` compares with the event. The hash chain covers every event, with or without this.
Record = Literal[
    "task",
    "handoff",
    "handoff_outcome",
    "attempt",
    "card",
    "card_closing",
    "verdict",
    "standing",
    "decision",
    "policy",
    "pause",
    "contract",
    "memory",
    "erasure",
    "file",
    "spot_check",
    "rule",
    "setup",
    "setting",
    "role",
    "key",
    "phase",
    "destination",
    "slack",
]
# The functions are in `handrail.search.indexer.CHANGED_ENTRIES`.
Reindex = Literal[
    "new_handoff", "handoff", "question", "comment", "decision", "memory", "deleted_memory", "task", "whole_task"
]


@dataclass(frozen=True)
class Notice:
    """Who gets mail about the event's review. Webhooks need no notice, since they can ask for any type."""

    audience: Audience
    lead: str = ""  # the words that open the review's entry in a message
    rank: int = 0  # if a message has several notices for one review, it shows the lead of the highest
    urgent: bool = False  # whether it is sent without waiting for the reader's chosen pace


@dataclass(frozen=True)
class EventType:
    text: TextFunction  # its sentence in the audit log
    # On a task's timeline: a tag to put before that sentence, or a function for other wording. None leaves it out.
    timeline: Tag | TimelineFunction | None = None
    notice: Notice | None = None
    verifies: Record | None = None
    sets: Callable[[Any], Data | None] | None = None  # with `verifies="task"`: the columns of the task that it sets
    reindexes: Reindex | None = None  # what the search index must read again
    erases: bool = False  # whether it removes content, whose remains a background job must then scrub
    changes_access: bool = False  # whether every long poll in the project must check its access again
    # Whether it may be appended to an erased task. An attempt under way can still be reported, and its approval ends.
    after_erasure: bool = False


def _operation(pattern: str, tag: Tag, verifies: Record | None = "attempt") -> EventType:
    return EventType(says(pattern, quote="reason"), tag, verifies=verifies, after_erasure=True)


def _decision(pattern: str, tag: Tag, *, quote: str) -> EventType:
    return EventType(says(pattern, quote=quote), tag, verifies="decision", reindexes="decision")


def _set_by_erasure(event: Any) -> Data:
    if "pruned_seq" not in event.data:
        return {"erased_at": event.at}
    return {"pruned_seq": event.data["pruned_seq"]} | ({"pruned_at": event.at} if event.data["is_last"] else {})


def _destination_types(kind: str) -> dict[str, EventType]:
    patterns = {
        "added": "{who} added the KIND {name}, which sends to {place}",
        "changed": "{who} changed the KIND {name}",
        "paused": "{who} paused the KIND {name}",
        "resumed": "{who} resumed the KIND {name}",
        "redelivered": "{who} had {count} of the deliveries to the KIND {name} sent again",
        "removed": "{who} removed the KIND {name}",
    }
    return {
        f"{kind}.{what}": EventType(says(pattern.replace("KIND", kind)), verifies="destination")
        for what, pattern in patterns.items()
    }


_ATTEMPT = "Attempt {attempt} of handoff {number}"

# The keys are covered by each event's hash, and appear in webhooks and the API, so they never change.
EVENT_TYPES = {
    # The timeline shows the handoff itself in this event's place.
    "handoff.received": EventType(text.handoff_received, verifies="handoff", reindexes="new_handoff"),
    "handoff.held": EventType(text.handoff_held, verifies="handoff", reindexes="handoff"),
    "handoff.paused": EventType(says("Handoff {number} was held by a pause"), verifies="handoff", reindexes="handoff"),
    "handoff.released": EventType(says("{who} released handoff {number}"), verifies="handoff", reindexes="handoff"),
    "handoff.approved": EventType(text.handoff_approved, verifies="handoff_outcome", reindexes="handoff"),
    "handoff.rejected": EventType(
        text.handoff_settled("{who} rejected handoff {number}"), verifies="handoff_outcome", reindexes="handoff"
    ),
    "handoff.expired": EventType(
        text.handoff_settled("Handoff {number} expired"), verifies="handoff_outcome", reindexes="handoff"
    ),
    "handoff.superseded": EventType(
        text.handoff_settled("Handoff {number} was superseded"),
        verifies="handoff_outcome",
        reindexes="handoff",
        after_erasure=True,
    ),
    "handoff.withdrawn": EventType(
        text.handoff_settled("{who} withdrew handoff {number}"),
        text.handoff_withdrawn_on_timeline,
        verifies="handoff_outcome",
        reindexes="handoff",
        after_erasure=True,
    ),
    "review.opened": EventType(
        says("A review was opened: {title}"),
        text.review_opened_on_timeline,
        notice=Notice("deciders"),
        verifies="card",
        reindexes="question",
    ),
    "review.changed": EventType(
        says("A review changed, so earlier approvals no longer count: {title}"),
        notice=Notice("deciders_if_approvals_lost", "Changed", rank=1),
        verifies="card",
    ),
    "review.assigned": EventType(
        text.review_assigned, Tag("Assigned"), notice=Notice("assignee", "Assigned to you", rank=2, urgent=True)
    ),
    "review.escalated": EventType(
        text.review_escalated, Tag("Escalated", "warn"), notice=Notice("escalation", "Escalated", rank=3, urgent=True)
    ),
    "review.settled": EventType(
        says("A review was settled", quote="closing"), verifies="card_closing", reindexes="question"
    ),
    "review.expired": EventType(says("A review expired", quote="closing"), verifies="card_closing"),
    "review.withdrawn": EventType(says("A review was withdrawn", quote="closing"), verifies="card_closing"),
    "flood.started": EventType(
        says("{agent} has {open} cards open, which is a flood"), notice=Notice("reviewers", urgent=True)
    ),
    "flood.ended": EventType(says("The flood of cards from {agent} has ended")),
    "verdict.given": EventType(text.verdict_given, text.verdict_on_timeline, verifies="verdict"),
    "standing.given": EventType(text.standing_given, Tag("Standing approval", "good"), verifies="standing"),
    "standing.used": EventType(says("Handoff {number} used the standing approval {ref}"), verifies="standing"),
    "standing.revoked": EventType(
        says("{who} revoked the standing approval {ref}"), Tag("Revoked"), verifies="standing"
    ),
    "operation.started": _operation(_ATTEMPT + " was granted", Tag("Started", "info")),
    "operation.refused": _operation("Handoff {number} was not allowed to start", Tag("Refused", "bad"), verifies=None),
    "operation.succeeded": _operation(_ATTEMPT + " succeeded, says {who}", Tag("Succeeded", "good")),
    "operation.failed": _operation(_ATTEMPT + " failed, says {who}", Tag("Failed", "bad")),
    "operation.doubted": _operation(_ATTEMPT + " has no result", Tag("In doubt", "warn")),
    "operation.ruled_out": _operation(_ATTEMPT + " did not happen, says {who}", Tag("Did not happen")),
    "task.created": EventType(says("{who} started the task"), verifies="task", reindexes="task"),
    "task.described": EventType(
        says("{who} described the task", quote="goal"), verifies="task", sets=lambda event: event.data, reindexes="task"
    ),
    # A claim can change the terms of the transfer that it takes, and then seals that handoff again.
    "task.claimed": EventType(
        says("{owner} took the task", quote="reason"), Tag("Claimed"), verifies="handoff", reindexes="task"
    ),
    "task.edited": EventType(
        text.task_edited,
        Tag("Task edited"),
        verifies="task",
        sets=lambda event: event.data.get("after"),
        reindexes="task",
    ),
    "task.reassigned": EventType(
        says("{who} gave the task to {to}", quote="reason"), Tag("Reassigned", "good"), reindexes="task"
    ),
    "task.finished": EventType(
        says("{who} finished the task", quote="summary"),
        Tag("Done", "good"),
        verifies="task",
        sets=lambda event: {"state": "done"},
        reindexes="task",
    ),
    "task.closed": EventType(
        says("{who} closed the task", quote="reason"),
        Tag("Closed"),
        verifies="task",
        sets=lambda event: {"state": "closed"},
        reindexes="task",
    ),
    "task.reopened": EventType(
        says("{who} reopened the task", quote="reason"),
        Tag("Reopened"),
        verifies="task",
        sets=lambda event: {"state": "open"},
        reindexes="task",
    ),
    "task.held": EventType(
        says("{who} put the task on hold", quote="reason"),
        Tag("On hold"),
        verifies="task",
        sets=lambda event: {"hold": {"by": event.actor["name"], "at": clock.stamp(event.at), **event.data}},
    ),
    "task.hold_lifted": EventType(
        says("{who} lifted the hold on the task"), Tag("Hold lifted"), verifies="task", sets=lambda _: {"hold": None}
    ),
    # Each step of pruning logs this too, with `pruned_seq`, so that whatever checks a log needs to know only one type.
    "task.erased": EventType(
        text.task_erased,
        text.task_erased_on_timeline,
        verifies="task",
        sets=_set_by_erasure,
        reindexes="whole_task",
        erases=True,
    ),
    "decision.proposed": _decision("{who} proposed {ref}", Tag("Proposal"), quote="text"),
    "decision.approved": _decision("{who} decided {ref}", Tag("Decision", "good"), quote="text"),
    "decision.rejected": _decision("{who} rejected {ref}", Tag("Proposal rejected", "bad"), quote="reason"),
    "decision.superseded": _decision("{ref} is no longer in force", Tag("Replaced"), quote="reason"),
    "decision.withdrawn": _decision("{who} withdrew {ref}", Tag("Withdrawn"), quote="reason"),
    "decision.erased": EventType(
        says("{who} erased the words of {ref}"), verifies="erasure", reindexes="decision", erases=True
    ),
    "phase.signed_off": EventType(text.phase_signed_off, Tag("Signed off", "good"), verifies="phase"),
    "phase.sent_back": EventType(says("{who} sent {phase} back", quote="reason"), Tag("Sent back", "bad")),
    "phases.changed": EventType(says("{who} changed the phases"), Tag("Task edited"), verifies="phase"),
    "comment.added": EventType(says("{who} commented", quote="text"), Tag("Comment"), reindexes="comment"),
    "loop.flagged": EventType(text.loop_flagged, text.loop_on_timeline),
    "readback.recorded": EventType(text.readback_recorded, text.readback_on_timeline),
    "constraint.lifted": EventType(says("{who} lifted the constraint “{text}”", quote="reason"), Tag("Lifted", "good")),
    "memory.written": EventType(
        says("{author} wrote version {version} of {namespace}/{key} to memory"), verifies="memory", reindexes="memory"
    ),
    "memory.deleted": EventType(text.memory_deleted, verifies="erasure", reindexes="deleted_memory", erases=True),
    "record.erased": EventType(says("{who} erased {what}"), verifies="erasure", erases=True),
    "person.forgotten": EventType(says("{who} erased what mentioned a person: {erased}", quote="reason"), erases=True),
    "file.uploaded": EventType(says("{who} uploaded the file {file}"), verifies="file"),
    "file.deleted": EventType(text.file_deleted, verifies="file"),
    "contract.saved": EventType(says("{who} saved version {version} of the contract {name}"), verifies="contract"),
    "contract.retired": EventType(says("{who} retired the contract {name}"), verifies="contract"),
    "policy.saved": EventType(says("{who} saved version {version} of the policy"), verifies="policy"),
    "pause.set": EventType(text.pause("paused"), Tag("Paused", "warn"), verifies="pause"),
    # It wakes every long poll, since an approved action that waits to start has no event of its own.
    "pause.lifted": EventType(
        text.pause("lifted the pause on"), Tag("Pause lifted", "good"), verifies="pause", changes_access=True
    ),
    "spot_check.marked": EventType(
        says("{who} spot-checked handoff {number}, and marked it {verdict}", quote="reason"),
        Tag("Spot check"),
        verifies="spot_check",
    ),
    "rule.stopped": EventType(
        says("The rule “{rule}” went back to asking, with {wrong} of {checked} spot checks wrong"), verifies="rule"
    ),
    "rule.resumed": EventType(says("{who} lifted the stop on the rule “{rule}”"), verifies="rule"),
    "suggestion.accepted": EventType(says("{who} accepted a rule that {approvals} approvals had suggested")),
    "suggestion.dismissed": EventType(says("{who} dismissed a suggested rule")),
    "project.created": EventType(says("{who} created the project {name}"), verifies="setup"),
    "project.recorded": EventType(says("{who} recorded the project’s settings, roles and keys"), verifies="setup"),
    "project.changed": EventType(text.project_changed, verifies="setting", changes_access=True),
    "project.masking_key_replaced": EventType(
        says("{who} replaced the project’s lost masking key"), changes_access=True
    ),
    "project.archived": EventType(says("{who} archived the project"), verifies="setting", changes_access=True),
    "project.restored": EventType(says("{who} brought the project back from the archive"), verifies="setting"),
    "member.added": EventType(says("{who} added {name} as {role}"), verifies="role"),
    "member.changed": EventType(
        says("{who} changed the role of {name} from {was} to {role}"), verifies="role", changes_access=True
    ),
    "member.removed": EventType(
        says("{who} removed {name}, whose role was {was}"), verifies="role", changes_access=True
    ),
    "member.deactivated": EventType(says("{who} deactivated the account of {name}"), verifies="role"),
    "member.reactivated": EventType(says("{who} reactivated the account of {name}"), verifies="role"),
    "invitation.created": EventType(text.invitation("invited")),
    "invitation.accepted": EventType(says("{who} accepted an invitation from {invited_by}, as {role}")),
    "invitation.revoked": EventType(text.invitation("revoked the invitation for")),
    "installation_admin.added": EventType(says("{who} made {name} an installation admin"), verifies="role"),
    "installation_admin.removed": EventType(
        says("{who} ended the role of {name} as an installation admin"), verifies="role"
    ),
    "key.created": EventType(text.key_created, verifies="key"),
    "key.revoked": EventType(says("{who} revoked the key {prefix}…"), verifies="key", changes_access=True),
    "sign_in.reset": EventType(text.sign_in_reset),
    "sign_in_link.created": EventType(says("{who} made a sign-in link for {name}")),
    "encryption_key.rotated": EventType(says("{who} encrypted the stored secrets again, under the key {key_id}")),
    "slack.connected": EventType(says("{who} connected Handrail to the Slack workspace {workspace}")),
    "slack.disconnected": EventType(says("{who} disconnected Handrail from the Slack workspace {workspace}")),
    "slack.changed": EventType(text.slack_changed, verifies="slack"),
    "slack.linked": EventType(says("{who} linked their account to the Slack user {slack_name} ({slack_user})")),
    "slack.unlinked": EventType(says("{who} unlinked their account from the Slack user {slack_name} ({slack_user})")),
    **_destination_types("channel"),
    **_destination_types("webhook"),
    "webhook.secret_replaced": EventType(
        says("{who} replaced the secret of the webhook {name}"), verifies="destination"
    ),
}
NOTICES = {name: row.notice for name, row in EVENT_TYPES.items() if row.notice}


class StoredEvent(Protocol):
    @property
    def type(self) -> str: ...
    @property
    def actor(self) -> Any: ...
    @property
    def data(self) -> Any: ...


def require_type(type: str) -> EventType:
    """Return the row of a type that is about to be appended."""
    if type not in EVENT_TYPES:
        raise ValueError(f"{type!r} is not a type of event. Add a row for it to EVENT_TYPES in handoffs/events.")
    return EVENT_TYPES[type]


def types_that_verify(record: Record) -> list[str]:
    return [name for name, row in EVENT_TYPES.items() if row.verifies == record]


def describe(event: StoredEvent) -> Text:
    """Put any stored event into words for the audit log, even one of an unknown type or with unexpected data."""
    actor, who = event.actor, event.actor["name"]
    if actor["type"] in ("policy", "system"):
        who = {"policy": "The policy", "command line": "The command line"}.get(who, who)
    if actor.get("personal_key"):
        who += " (by personal key)"
    if actor.get("through") == "slack":
        who += " (through Slack)"
    try:
        return EVENT_TYPES[event.type].text(who, event.data)
    except (LookupError, TypeError, AttributeError):
        # An auditor needs the page most when an event is not as it should be.
        return text.generic(event.type, who, event.data)


def describe_on_timeline(event: StoredEvent, handoff_number: int | None) -> TimelineText | None:
    """Return None if the event has no entry. The number of its handoff is given to the wording as `number`."""
    row = EVENT_TYPES.get(event.type)
    if row is None or row.timeline is None:
        return None
    who, data = event.actor["name"], event.data | ({"number": handoff_number} if handoff_number else {})
    return TimelineText(row.timeline, row.text(who, data)) if isinstance(row.timeline, Tag) else row.timeline(who, data)
