import uuid
from datetime import datetime

from django.db import models

from decisions.models.reviews import Review
from handoffs import clock
from handoffs.models import Handoff, Person, Project, Task
from handoffs.models.fields import ExactJSONField


class StandingApproval(models.Model):
    """A person's approval of later requests that match some conditions, for a limited time."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    project = models.ForeignKey(Project, models.CASCADE, related_name="standing_approvals", db_index=False)
    seq = models.PositiveBigIntegerField()  # of the event that recorded it
    number = models.PositiveIntegerField()  # within its project
    review = models.ForeignKey(Review, models.CASCADE, related_name="standing_approvals")  # the card that it came with
    person = models.ForeignKey(Person, models.PROTECT, related_name="+")
    actor = ExactJSONField()
    when = ExactJSONField()  # as in a policy rule
    only_task = models.ForeignKey(Task, models.CASCADE, null=True, related_name="+")
    uses = models.PositiveIntegerField(null=True)  # how many later requests it may approve
    used = models.PositiveIntegerField(default=0)
    created_at = models.DateTimeField()
    expires_at = models.DateTimeField()
    ended_at = models.DateTimeField(null=True)  # when it was revoked or used up
    revoked_by = ExactJSONField(null=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["project", "seq"], name="standing_approvals_in_order"),
            models.CheckConstraint(
                condition=models.Q(uses=None) | models.Q(used__lte=models.F("uses")), name="uses_are_not_exceeded"
            ),
        ]
        indexes = [
            models.Index(fields=["project", "expires_at"], condition=models.Q(ended_at=None), name="standing_now")
        ]

    @staticmethod
    def active(at: datetime | models.Expression) -> models.Q:
        return models.Q(ended_at=None, expires_at__gt=at)

    @classmethod
    def in_state(cls, state: str) -> models.Q:
        return {
            "active": cls.active(clock.now()),
            "expired": models.Q(ended_at=None, expires_at__lte=clock.now()),
            "used_up": models.Q(ended_at__isnull=False, revoked_by__isnull=True),
            "revoked": models.Q(revoked_by__isnull=False),
        }[state]

    @property
    def ref(self) -> str:
        return f"S-{self.number}"

    @property
    def state(self) -> str:
        if self.ended_at:
            return "revoked" if self.revoked_by else "used_up"
        return "active" if self.expires_at > clock.now() else "expired"


class StandingUse(models.Model):
    """Records that a standing approval approved a handoff."""

    standing = models.ForeignKey(StandingApproval, models.CASCADE, related_name="approved", db_index=False)
    number = models.PositiveIntegerField()  # within its standing approval
    handoff = models.OneToOneField(Handoff, models.CASCADE, related_name="+")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["standing", "number"], name="uses_are_numbered")]
