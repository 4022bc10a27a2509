"""What a task carries from one handoff to the next."""

from django.db import models

from handoffs.models.fields import ExactJSONField
from handoffs.models.handoffs import Handoff
from handoffs.models.tasks import Task

INDEXED_CHARACTERS = 100  # PostgreSQL cannot index a long text whole.
# `Left` would send the length as a parameter, and SQLite would then not see that an index fits.
TEXT_START = models.Func("text", template=f"substr(%(expressions)s, 1, {INDEXED_CHARACTERS})")


class Constraint(models.Model):
    """A constraint from an approved transfer. It applies to the task until a person lifts it."""

    task = models.ForeignKey(Task, models.CASCADE, related_name="constraints")
    handoff = models.ForeignKey(Handoff, models.CASCADE, related_name="+")
    text = models.TextField()
    lifted_at = models.DateTimeField(null=True)

    class Meta:
        ordering = ["id"]
        indexes = [
            models.Index("task", TEXT_START, name="constraints_by_text"),
            models.Index(fields=["task", "lifted_at"], condition=models.Q(lifted_at__isnull=False), name="lifted"),
        ]


class Finding(models.Model):
    """The latest report from agents about one piece of work, check or question.

    A briefing reads these few rows instead of the task's whole history.
    """

    task = models.ForeignKey(Task, models.CASCADE, related_name="findings", db_index=False)
    key = models.CharField(max_length=64)
    state = models.CharField(max_length=20)  # a list's name, a check's result, `open` or `answered`
    text = models.TextField()
    detail = models.TextField(default="")
    agent = models.TextField()
    number = models.PositiveIntegerField()  # of the handoff that reported it
    position = models.PositiveIntegerField()  # in that handoff
    at = models.DateTimeField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["task", "key"], name="one_finding_per_subject")]
        indexes = [models.Index(fields=["task", "state", "-number"], name="findings_by_state")]


class ArtifactVersion(models.Model):
    """Records that a handoff contains an artifact's content, so that the artifact's last version can be found."""

    task = models.ForeignKey(Task, models.CASCADE, related_name="artifact_versions", db_index=False)
    handoff = models.ForeignKey(Handoff, models.CASCADE, related_name="+")
    path_digest = models.CharField(max_length=64)
    number = models.PositiveIntegerField()

    class Meta:
        indexes = [models.Index(fields=["task", "path_digest", "number"], name="artifacts_by_path")]


class Readback(models.Model):
    handoff = models.ForeignKey(Handoff, models.CASCADE, related_name="readbacks")
    agent = models.TextField()
    reading = ExactJSONField()  # as it was sent
    results = ExactJSONField()
    matches = models.BooleanField()
    review_id = models.UUIDField(null=True)  # the question card that this readback opened
    at = models.DateTimeField()

    class Meta:
        ordering = ["id"]
