import uuid

from django.db import models

from decisions.models.decisions import Decision
from handoffs import clock
from handoffs.models import Handoff, Person, Project, Role, Task
from handoffs.models.fields import ExactJSONField


class ReviewKind(models.TextChoices):
    HANDOFF = "handoff"
    LOOP = "loop"
    PROPOSAL = "proposal"
    QUESTION = "question"
    SIGNOFF = "signoff"
    OPERATION = "operation"


class ReviewState(models.TextChoices):
    OPEN = "open"
    SETTLED = "settled"
    EXPIRED = "expired"
    WITHDRAWN = "withdrawn"


class Review(models.Model):
    """Anything that waits for a person. It is shown as one card in the inbox."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    project = models.ForeignKey(Project, models.CASCADE, related_name="reviews", db_index=False)
    seq = models.PositiveBigIntegerField()  # of the event that opened it
    kind = models.CharField(max_length=10, choices=ReviewKind)
    state = models.CharField(max_length=10, choices=ReviewState, default=ReviewState.OPEN)
    task = models.ForeignKey(Task, models.CASCADE, null=True, related_name="reviews", db_index=False)
    handoff = models.ForeignKey(Handoff, models.CASCADE, null=True, related_name="reviews")
    decision = models.ForeignKey(Decision, models.CASCADE, null=True, related_name="reviews")

    title = models.TextField()
    why = models.TextField()  # why a person is needed, in words
    detail = ExactJSONField(default=dict)  # what the card shows that no other row holds
    digest = models.CharField(max_length=64)
    blocks_agent = models.BooleanField()
    role = models.CharField(max_length=10, choices=Role)
    needs = models.PositiveSmallIntegerField(default=1)
    required = ExactJSONField(default=list)  # usernames of the people who must be among those who approve
    allows_self_approval = models.BooleanField(default=True)
    edit = ExactJSONField(default=dict)
    assignee = models.ForeignKey(Person, models.SET_NULL, null=True, related_name="+")
    expires_at = models.DateTimeField(null=True)
    escalates_at = models.DateTimeField(null=True)
    escalate_to = ExactJSONField(default=list)
    escalated_at = models.DateTimeField(null=True)
    settled_by = ExactJSONField(default=list)  # the people whose verdicts counted
    submitters = ExactJSONField(default=list)  # the actors whose work an approval would let through

    # Its place in the inbox. See `decisions.cards.placing`.
    agent = models.TextField(default="", db_default="")  # the folded name of whoever asked
    likeness = models.CharField(max_length=16, default="", db_default="")  # the same for cards that share a table
    rank = models.BigIntegerField(default=0, db_default=0)  # when it opened, less its head start, in milliseconds

    opened_at = models.DateTimeField()
    closed_at = models.DateTimeField(null=True)
    closing = models.TextField(default="")  # how it ended, in words

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["project", "seq"], name="reviews_in_order"),
            models.UniqueConstraint(
                fields=["task"], condition=models.Q(kind="loop", state="open"), name="one_card_per_loop"
            ),
            models.UniqueConstraint(
                fields=["handoff"], condition=models.Q(kind="handoff"), name="one_card_per_handoff"
            ),
        ]
        indexes = [
            models.Index(fields=["project", "state", "seq"], name="inbox"),
            models.Index(fields=["task", "state"], name="reviews_by_task"),
            # If these two held every card, SQLite would use them for an inbox and read other projects' open cards.
            models.Index(
                fields=["state", "expires_at"], condition=models.Q(expires_at__isnull=False), name="reviews_expiring"
            ),
            models.Index(
                fields=["state", "escalates_at"],
                condition=models.Q(escalates_at__isnull=False),
                name="reviews_escalating",
            ),
            models.Index(fields=["project", "agent", "seq"], condition=models.Q(state="open"), name="open_by_agent"),
            # It has all that ordering and folding an inbox need, so that no card's own wide row is read.
            models.Index(
                fields=[
                    *("project", "state", "seq", "role", "rank", "agent", "likeness"),
                    *("expires_at", "escalated_at", "assignee", "id"),
                ],
                condition=models.Q(state="open"),
                name="open_in_inbox",
            ),
        ]

    @property
    def is_open(self) -> bool:
        return self.state == ReviewState.OPEN

    @property
    def is_erased(self) -> bool:
        """Whether its content is gone, because an admin erased its task or because it was pruned."""
        return bool(self.task and (self.task.erased_at or 0 < (self.seq or 0) <= self.task.pruned_seq))

    @property
    def is_overdue(self) -> bool:
        """Whether the review is open and past its deadline, which can happen before the deadline job expires it."""
        return self.is_open and self.expires_at is not None and self.expires_at <= clock.now()


class Verdict(models.Model):
    review = models.ForeignKey(Review, models.CASCADE, related_name="verdicts")
    person = models.ForeignKey(Person, models.PROTECT, related_name="verdicts")
    actor = ExactJSONField()
    verdict = models.CharField(max_length=20)
    digest = models.CharField(max_length=64)  # of the card that the person saw, with their edit
    reason = models.TextField()
    detail = ExactJSONField(default=dict)  # the edit, option, answer or new owner
    at = models.DateTimeField()

    class Meta:
        ordering = ["id"]

    @property
    def answer(self) -> str:
        """The chosen option and the written answer, joined."""
        return " — ".join(filter(None, (self.detail.get("option"), self.detail.get("answer"))))
