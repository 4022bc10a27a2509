import uuid
from functools import cached_property
from typing import Any

from django.db import models

from handoffs.compare.drift import Flag
from handoffs.document import Document
from handoffs.flags import FLAGS, warnings_among
from handoffs.masks import Originals
from handoffs.models.fields import ExactJSONField
from handoffs.models.projects import Project
from handoffs.models.tasks import Task
from handoffs.obligations import Obligations
from handoffs.pauses import Pause


class Status(models.TextChoices):
    INCOMPLETE = "incomplete"
    PENDING = "pending"
    APPROVED = "approved"
    REJECTED = "rejected"
    EXPIRED = "expired"
    SUPERSEDED = "superseded"
    WITHDRAWN = "withdrawn"
    RECORDED = "recorded"


# What a handoff reports counts only while it has one of these statuses.
STANDING = (Status.APPROVED, Status.RECORDED)

# States of an action's operation. The state is empty until the action is first started.
IN_FLIGHT = ("started", "in_doubt")
UNUSED = ("", "failed", "did_not_happen")

# A traced handoff that an adapter later reported too. Lists and timelines show only the adapter's report.
SEEN_TWICE = models.Q(observed=True, status=Status.SUPERSEDED)
# This is not written as `> ""`, which SQLite would scan as a range instead of looking up the value.
UNPAIRED = ~models.Q(unpaired="")
# The few handoffs that a repeated submission could return. Only these are indexed by fingerprint, because many tasks
# may send the same document.
MAY_STAND = models.Q(status="pending") | models.Q(status="rejected") | models.Q(due_at__isnull=False)
# The handoffs whose content is neither erased nor pruned. `Handoff.is_erased` says the opposite of one handoff.
HAS_CONTENT = models.Q(task__erased_at=None, seq__gt=models.F("task__pruned_seq"))
OBSERVED_TRANSFER = models.Q(observed=True, kind="transfer")


class Handoff(models.Model):
    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    project = models.ForeignKey(Project, models.CASCADE, related_name="handoffs", db_index=False)
    task = models.ForeignKey(Task, models.CASCADE, related_name="handoffs", db_index=False)
    number = models.PositiveIntegerField()  # within its task, in order of arrival
    seq = models.PositiveBigIntegerField()  # of the event that recorded it
    kind = models.CharField(max_length=10)
    sender = models.TextField()
    receiver = models.TextField()
    status = models.CharField(max_length=10, choices=Status)
    observed = models.BooleanField()
    actor = ExactJSONField()
    created_at = models.DateTimeField()
    occurred_at = models.DateTimeField()

    document = ExactJSONField()
    problems = ExactJSONField(default=list)
    flags = ExactJSONField(default=list)
    stored_terms = ExactJSONField(default=dict)
    follows = models.UUIDField(null=True)  # the transfer that it was compared with

    held_by = models.UUIDField(null=True)  # the review that it waits behind
    paused_by = models.UUIDField(null=True)  # the pause that it waits behind
    loop_answer = models.TextField(default="")  # what a person said when releasing it from a loop
    outcome = ExactJSONField(null=True)
    settled_at = models.DateTimeField(null=True)
    superseded_by = models.UUIDField(null=True)
    owner_before = models.TextField(default="")  # who gets the task back if this transfer is revoked
    awaits_return = models.BooleanField(default=False)
    closes = models.UUIDField(null=True)  # for a return, the delegation that it closes

    phase = models.TextField(default="")  # the phase that it is for
    phase_index = models.PositiveSmallIntegerField(default=0)  # the phase that its task was in

    # The state of an action's operation.
    operation_key = models.TextField(default="")
    operation_state = models.CharField(max_length=20, default="")
    attempts = ExactJSONField(default=list)
    # When its approval expires or its attempt's result is due. On a pending handoff, when its pause was lifted.
    due_at = models.DateTimeField(null=True)
    ending = ExactJSONField(null=True)  # how to end its approval if the running attempt has no effect

    # Derived from the document, for use in queries.
    headline = models.TextField()
    vocabulary = models.TextField()
    fingerprint = models.CharField(max_length=64)
    has_work = models.BooleanField(default=False)  # it reports work that a sign-off card should show
    names_task = models.BooleanField()
    turn_id = models.TextField()
    origin = models.TextField(default="")  # where an observed handoff came from, so that it is recorded once

    # For pairing an adapter's report with a trace's.
    unpaired = models.CharField(max_length=32, default="")  # a key of its route and source, until it is paired
    traced_as = models.TextField(default="")  # the `origin` of the traced report that it was paired with
    trace_id = models.TextField(default="")
    thread_id = models.TextField(default="")
    call_id = models.TextField(default="")

    originals: Originals | None = None  # not a column: `handoffs.db.originals` loads what its masks stand for

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["task", "number"], name="handoffs_are_numbered"),
            models.UniqueConstraint(fields=["project", "seq"], name="handoffs_in_order"),
            models.UniqueConstraint(fields=["project", "origin"], condition=~models.Q(origin=""), name="observed_once"),
        ]
        indexes = [
            models.Index(fields=["project", "fingerprint", "task"], condition=MAY_STAND, name="repeatable"),
            models.Index(fields=["project", "status", "seq"], name="handoffs_listed_by_status"),
            models.Index(fields=["project", "seq"], condition=models.Q(kind="action"), name="actions_in_order"),
            models.Index(fields=["task", "status", "kind", "number"], name="handoffs_by_status_and_kind"),
            models.Index(fields=["task", "sender", "receiver", "number"], name="handoffs_by_route"),
            models.Index(fields=["task", "number"], condition=models.Q(awaits_return=True), name="delegated"),
            models.Index(fields=["task", "occurred_at", "number"], condition=OBSERVED_TRANSFER, name="observed"),
            models.Index(fields=["task", "turn_id"], condition=~models.Q(turn_id=""), name="turns"),
            models.Index(fields=["closes"], condition=models.Q(closes__isnull=False), name="returns"),
            models.Index(fields=["project", "operation_key"], condition=~models.Q(operation_key=""), name="keyed"),
            models.Index(fields=["due_at"], condition=models.Q(due_at__isnull=False), name="handoffs_due"),
            models.Index(fields=["project", "traced_as"], condition=~models.Q(traced_as=""), name="traced"),
            models.Index(fields=["project", "unpaired", "occurred_at"], condition=UNPAIRED, name="unpaired"),
            models.Index(fields=["task", "unpaired", "occurred_at"], condition=UNPAIRED, name="unpaired_by_task"),
            *(
                models.Index(
                    fields=["project", "unpaired", name, "occurred_at"],
                    condition=UNPAIRED & ~models.Q(**{name: ""}),
                    name=f"unpaired_by_{name}",
                )
                for name in ("trace_id", "thread_id", "call_id")
            ),
        ]

    @cached_property
    def doc(self) -> Document:
        return Document.model_validate(self.document)

    @cached_property
    def obligations(self) -> Obligations:
        return Obligations.model_validate(self.stored_terms)

    @property
    def is_erased(self) -> bool:
        """Whether its content is gone, because an admin erased its task or because it was pruned."""
        # A new handoff has no `seq` until its event is appended.
        return self.task.erased_at is not None or 0 < (self.seq or 0) <= self.task.pruned_seq

    @property
    def next_action(self) -> str:
        """The allowed next action as it was approved, with any edit, or as it was sent if it is not approved."""
        return str(
            self.outcome["allowed_next_action"] if self.status == Status.APPROVED else self.doc.allowed_next_action
        )

    @property
    def is_unused(self) -> bool:
        """Whether it is certain that no action has been carried out under this handoff."""
        return self.operation_state in UNUSED

    @property
    def operation(self) -> dict[str, Any] | None:
        if not self.attempts:
            return None
        deciding = next((each for each in self.attempts if each["state"] == "succeeded"), self.attempts[-1])
        return {
            "state": self.operation_state,
            "attempt": deciding["attempt"],
            "result": deciding.get("result"),
            "attempts": self.attempts,
        }

    def pause_in(self, project: Project) -> Pause | None:
        """Return the oldest standing pause that covers this handoff, as `project` has them."""
        if not project.pauses:
            return None
        task, agents = self.task.ref, (self.sender, self.receiver)
        tool = self.document.get("tool", "") if self.kind == "action" else ""
        return next(
            (each for each in project.standing_pauses if each.covers(task=task, agents=agents, tool=tool)), None
        )

    @property
    def can_be_paused(self) -> bool:
        """Whether something is still to be allowed: its approval, or the start of its action."""
        awaits_start = self.status == Status.APPROVED and self.kind == "action" and self.is_unused
        return awaits_start or self.status == Status.PENDING

    def add_flag(self, flag: Flag) -> None:
        self.flag(flag.code, flag.message, level=flag.level, **flag.details)

    def flag(self, code: str, message: str, **details: Any) -> None:
        if code not in FLAGS:
            raise ValueError(f"{code!r} is not a flag. Add a row for it to FLAGS in handoffs/flags.py.")
        self.flags.append({"code": code, "level": "warning", "message": message, **details})

    @property
    def flag_codes(self) -> list[str]:
        return [flag["code"] for flag in self.flags]

    @property
    def warnings(self) -> list[dict[str, Any]]:
        return warnings_among(self.flags)

    @property
    def warning_codes(self) -> list[str]:
        return [flag["code"] for flag in self.warnings]


class ActionKey(models.Model):
    """Indexes an action by one thing that it names, such as its order, so that a card can show what happened before."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="+", db_index=False)
    handoff = models.ForeignKey(Handoff, models.CASCADE, related_name="+")
    key = models.CharField(max_length=32)  # from `handoffs.actions.keys`
    seq = models.PositiveBigIntegerField()  # the handoff's

    class Meta:
        indexes = [models.Index(fields=["project", "key", "seq"], name="actions_by_key")]
