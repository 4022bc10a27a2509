from datetime import UTC, datetime, timedelta
from functools import cached_property

from django.db import models

from handoffs.models import Project
from handoffs.models.fields import ExactJSONField
from handrail.traces.spans.facts import Facts

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


class Span(models.Model):
    """The few facts about a span that are kept, for a day, to match it with spans that arrive later."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="+", db_index=False)
    trace_id = models.CharField(max_length=32)
    span_id = models.CharField(max_length=16)
    parent_id = models.CharField(max_length=16)
    start = models.BigIntegerField()  # nanoseconds
    end = models.BigIntegerField()
    arrived_at = models.DateTimeField()  # the same for all spans of one request
    stored_facts = ExactJSONField(default=dict)
    actor = ExactJSONField(null=True)  # the key that sent the span, if the span has a role
    lineage = ExactJSONField(null=True)  # what its ancestors say about the task, once they have all arrived

    # Copied from `stored_facts`, for use in queries.
    role = models.CharField(max_length=10)
    agent = models.TextField()  # normalized with `fold`
    names_task = models.BooleanField(default=False)

    shows_handoff = models.BooleanField(default=False)

    # These are set while the span may still turn out to show a handoff.
    waits_for = models.CharField(max_length=16, default="")  # a span's id, NEXT_AGENT or A_LOOK
    due_at = models.DateTimeField(null=True)  # when to process it again, if nothing arrives first
    patient_until = models.DateTimeField(null=True)  # when to stop waiting and use what has arrived

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "trace_id", "span_id"], name="one_row_per_span")]
        indexes = [
            models.Index(fields=["arrived_at"], name="spans_by_age"),
            models.Index(fields=["project", "trace_id", "start"], name="spans_in_order"),
            models.Index(fields=["project", "trace_id", "start"], condition=models.Q(role="agent"), name="agent_spans"),
            models.Index(fields=["project", "trace_id"], condition=models.Q(names_task=True), name="naming_spans"),
            models.Index(fields=["project", "agent"], condition=~models.Q(agent=""), name="spans_by_agent"),
            models.Index(
                fields=["project", "trace_id", "waits_for", "start"],
                condition=~models.Q(waits_for=""),
                name="waiting_spans",
            ),
            models.Index(fields=["project", "due_at"], condition=models.Q(due_at__isnull=False), name="spans_due"),
        ]

    @cached_property
    def facts(self) -> Facts:
        return Facts(**self.stored_facts)


NEXT_AGENT, A_LOOK = "next agent", "a look"


def moment(nanoseconds: int) -> datetime:
    return _EPOCH + timedelta(microseconds=nanoseconds // 1000)


class TraceCheck(models.Model):
    """A trace that is due to be checked for handoffs that could not be read, or one where the check found some."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="+", db_index=False)
    trace_id = models.CharField(max_length=32)
    last_at = models.DateTimeField()  # when its latest span arrived
    due_at = models.DateTimeField(null=True)  # null once it has been checked

    # What the check found.
    reason = models.CharField(max_length=20, default="")
    scope = models.TextField(default="")
    agents = ExactJSONField(default=list)
    folded_ref = models.TextField(default="")  # the ref of the task that the trace would belong to, for erasure

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "trace_id"], name="one_check_per_trace")]
        indexes = [
            models.Index(fields=["due_at"], condition=models.Q(due_at__isnull=False), name="checks_due"),
            models.Index(fields=["project", "last_at"], condition=~models.Q(reason=""), name="unread_traces"),
            models.Index(fields=["last_at"], name="checks_by_age"),
        ]


class Traffic(models.Model):
    """A project's running totals, which outlive its spans."""

    project = models.OneToOneField(Project, models.CASCADE, primary_key=True, related_name="+")
    received = models.PositiveBigIntegerField(default=0)
    recognised = models.PositiveBigIntegerField(default=0)
    handoffs = models.PositiveBigIntegerField(default=0)
    already_reported = models.PositiveBigIntegerField(default=0)
    first_at = models.DateTimeField(null=True)
    last_at = models.DateTimeField(null=True)
    first_handoff_at = models.DateTimeField(null=True)
    last_handoff_at = models.DateTimeField(null=True)
    unrecognised = ExactJSONField(default=dict)  # counts by instrumentation scope
    tasks = ExactJSONField(default=list)  # the latest first: [id, how it was grouped, when]
    labels_come_late = models.BooleanField(default=False)  # the project names tasks on outer spans, which end last
