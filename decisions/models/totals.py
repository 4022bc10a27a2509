"""The running sums behind `total` and `count`. Both tables are derived from the handoffs and the rules in force."""

from django.db import models

from handoffs.models import Handoff, Project


class RunningTotal(models.Model):
    """The sum of the parts that share a key. Amounts are decimal text, because SQLite would round a number."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="+", db_index=False)
    key = models.CharField(max_length=48)  # the measure's id, then a digest of the values that `per` names
    certain = models.TextField()
    possible = models.TextField()  # what may have to be added, for parts that are in doubt
    unknown = models.PositiveIntegerField()  # how many parts have no amount that can be read
    parts = models.PositiveIntegerField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "key"], name="one_total_per_key")]


class TotalPart(models.Model):
    """What one waiting or allowed request adds to a running total."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="+", db_index=False)
    key = models.CharField(max_length=48)
    handoff = models.ForeignKey(Handoff, models.CASCADE, related_name="+")
    seq = models.PositiveBigIntegerField()  # the handoff's
    certain = models.TextField()
    possible = models.TextField()
    unknown = models.PositiveIntegerField()
    leaves_at = models.DateTimeField(null=True)  # when it stops counting; never, while its request waits

    class Meta:
        indexes = [
            models.Index(fields=["project", "key", "seq"], name="parts_in_order"),
            models.Index(fields=["project", "key", "leaves_at"], name="parts_by_age"),
            models.Index(fields=["leaves_at"], name="parts_leaving"),
        ]
