from typing import Any

from django.db import models

from handoffs import clock
from handoffs.digests import digest
from handoffs.models.fields import ExactJSONField
from handoffs.models.projects import Project
from handoffs.models.tasks import Task

# A verdict that rejects or edits. Quotes inside a stored string never match. It is SQL without parameters, so that a
# database can tell that a query with it fits the index.
_HOLDS_EITHER = """replace(replace(%(expressions)s, '"verdict":"reject"', ''), '"edit":{', '') <> %(expressions)s"""
IS_OBJECTION = models.Q(
    models.Func("type", template="%(expressions)s = 'verdict.given'", output_field=models.BooleanField()),
    models.Func("data", template=_HOLDS_EITHER, output_field=models.BooleanField()),
)


class Event(models.Model):
    project = models.ForeignKey(Project, models.CASCADE, related_name="events", db_index=False)
    seq = models.PositiveBigIntegerField()
    type = models.CharField(max_length=40)
    actor = ExactJSONField()
    at = models.DateTimeField()
    occurred_at = models.DateTimeField()  # orders the timeline; earlier than `at` for observed handoffs
    task = models.ForeignKey(Task, models.PROTECT, null=True, related_name="events", db_index=False)
    handoff_id = models.UUIDField(null=True)
    review_id = models.UUIDField(null=True)
    data = ExactJSONField()
    data_digest = models.CharField(max_length=64)
    hash = models.CharField(max_length=64)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "seq"], name="events_are_numbered")]
        indexes = [
            models.Index(fields=["task", "occurred_at", "seq"], name="timeline"),
            models.Index(fields=["project", "type", "seq"], name="events_by_type"),
            models.Index(fields=["project", "type", "seq"], condition=IS_OBJECTION, name="objections"),
        ]

    def chained_to(self, previous_hash: str) -> str:
        return chained(self, self.task.ref if self.task else None, previous_hash)


def chained(event: Any, task_ref: str | None, previous_hash: str) -> str:
    """Return an event's hash. The list of fields is part of the stored format.

    The hash covers the digest of `data`, not `data` itself, so content can be erased without breaking the chain.
    """
    return digest(
        [
            previous_hash,
            event.seq,
            event.type,
            event.actor,
            clock.stamp(event.at),
            clock.stamp(event.occurred_at),
            task_ref,
            str(event.handoff_id or ""),
            str(event.review_id or ""),
            event.data_digest,
        ]
    )
