from django.db import models

from handoffs.models.fields import ExactJSONField
from handoffs.models.projects import Project


class MemoryVersion(models.Model):
    project = models.ForeignKey(Project, models.CASCADE, related_name="memory", db_index=False)
    seq = models.PositiveBigIntegerField()  # of the event that wrote it
    namespace = models.TextField()
    key = models.TextField()
    version = models.PositiveIntegerField()
    is_latest = models.BooleanField(default=True)
    value = ExactJSONField(null=True)
    secrets_removed = models.PositiveIntegerField(default=0)
    author = models.TextField()
    actor = ExactJSONField()
    at = models.DateTimeField()

    # These are case-folded in Python, because SQLite folds only ASCII.
    folded_author = models.TextField()
    folded_text = models.TextField()

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["project", "namespace", "key", "version"], name="memory_is_versioned")
        ]
        indexes = [
            models.Index(fields=["project", "is_latest", "seq"], name="memory_in_order"),
            models.Index(fields=["project", "is_latest", "namespace", "seq"], name="memory_by_namespace"),
        ]
