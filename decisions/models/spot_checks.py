import uuid

from django.db import models

from handoffs.models import Handoff, Person, Project
from handoffs.models.fields import ExactJSONField


class RuleTally(models.Model):
    """The counts of an `allow` rule that has `spot_check`. They outlive the rule, in case it is put back."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="rule_tallies", db_index=False)
    key = models.CharField(max_length=32)  # `When.key`, a digest of the rule's conditions
    allowed = models.PositiveBigIntegerField(default=0)
    checked = models.PositiveBigIntegerField(default=0)
    wrong = models.PositiveBigIntegerField(default=0)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "key"], name="one_tally_per_rule")]


class SpotCheckState(models.TextChoices):
    OPEN = "open"
    RIGHT = "right"
    WRONG = "wrong"


class SpotCheck(models.Model):
    """A request that a rule allowed, drawn for a person to judge. It is not a `Review`, since nothing waits for it."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    project = models.ForeignKey(Project, models.CASCADE, related_name="spot_checks", db_index=False)
    handoff = models.OneToOneField(Handoff, models.CASCADE, related_name="spot_check")
    seq = models.PositiveBigIntegerField()  # the handoff's
    rule_key = models.CharField(max_length=32)
    rule = models.TextField()  # its name, or its conditions in words
    display = ExactJSONField(default=dict)  # the rule's `title`, `show` and `links`
    drawn_at = models.DateTimeField()

    state = models.CharField(max_length=10, choices=SpotCheckState, default=SpotCheckState.OPEN)
    person = models.ForeignKey(Person, models.PROTECT, null=True, related_name="+")
    actor = ExactJSONField(null=True)
    reason = models.TextField(default="")
    marked_at = models.DateTimeField(null=True)

    class Meta:
        indexes = [models.Index(fields=["project", "state", "seq"], name="spot_checks_by_state")]

    @property
    def is_open(self) -> bool:
        return self.state == SpotCheckState.OPEN
