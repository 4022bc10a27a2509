from datetime import timedelta

from django.db import models

from handoffs import clock
from handoffs.compare.loops import Loop
from handoffs.models.fields import ExactJSONField
from handoffs.models.projects import Project
from handoffs.phases import Phase
from handoffs.text import fold


class TaskState(models.TextChoices):
    OPEN = "open"
    DONE = "done"
    CLOSED = "closed"


class Task(models.Model):
    project = models.ForeignKey(Project, models.CASCADE, related_name="tasks", db_index=False)
    ref = models.TextField()
    folded_ref = models.TextField()
    goal = models.TextField(default="")
    plan = ExactJSONField(default=list)
    acceptance = ExactJSONField(default=list)
    phases = ExactJSONField(default=list)
    phase_index = models.PositiveSmallIntegerField(default=0)  # how many are signed off
    owner = models.TextField(default="")  # empty: free for whoever hands off next
    state = models.CharField(max_length=10, choices=TaskState, default=TaskState.OPEN)
    created_at = models.DateTimeField()
    updated_at = models.DateTimeField()
    erased_at = models.DateTimeField(null=True)

    # Running state, so that a new handoff need not read the task's history.
    agents = ExactJSONField(default=list)  # as each was first spelt, in order of appearance
    handoff_count = models.PositiveIntegerField(default=0)
    has_live_handoffs = models.BooleanField(default=False)
    last_occurred_at = models.DateTimeField(null=True)
    last_transfer_id = models.UUIDField(null=True)  # the latest approved one
    mandate_ended = models.BooleanField(default=False)  # since then it was reassigned, finished or closed
    silent_since = models.DateTimeField(null=True)  # when people last let its owner go on, if it has not since
    last_operation_at = models.DateTimeField(null=True)
    signoff_id = models.UUIDField(null=True)  # the latest card, which may have been closed
    last_note_id = models.UUIDField(null=True)
    turn_id = models.TextField(default="")
    turn_is_new = models.BooleanField(default=False)
    loop = ExactJSONField(null=True)
    loop_card_id = models.UUIDField(null=True)  # the latest, which may have been closed
    loop_counts_after = models.PositiveIntegerField(default=0)  # a handoff's number
    attended_after = models.PositiveIntegerField(default=0)  # likewise, when a person last decided
    unattended = models.PositiveIntegerField(default=0)
    incomplete_in_a_row = ExactJSONField(default=dict)  # by sender

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "folded_ref"], name="one_task_per_ref")]
        indexes = [
            models.Index(fields=["project", "id"], name="tasks_in_order"),
            models.Index(fields=["project", "state", "id"], name="tasks_listed_by_state"),
            models.Index(fields=["project", "-updated_at"], name="tasks_by_activity"),
            models.Index(fields=["project", "state", "-updated_at"], name="tasks_by_state"),
            models.Index(fields=["project", "-updated_at"], condition=models.Q(loop__isnull=False), name="looping"),
        ]

    @property
    def current_loop(self) -> Loop | None:
        return Loop.from_json(self.loop) if self.loop else None

    @property
    def phase_list(self) -> list[Phase]:
        return [Phase(**phase) for phase in self.phases]

    @property
    def phase(self) -> str:
        """The current one; empty if it has none, or none left."""
        return str(self.phases[self.phase_index]["name"]) if self.phase_index < len(self.phases) else ""

    @property
    def is_stalled(self) -> bool:
        waited = clock.now() - self.silent_since if self.silent_since else timedelta()
        return self.state == TaskState.OPEN and waited >= timedelta(minutes=self.project.stalled_minutes)

    def spelling_of(self, agent: str) -> str:
        """The one spelling that an agent has on this task, so that names compare with `==`."""
        folded = fold(agent)
        return next((known for known in self.agents if fold(known) == folded), agent)

    def admit(self, agent: str) -> str:
        spelling = self.spelling_of(agent)
        if spelling and spelling not in self.agents:
            self.agents.append(spelling)
        return spelling
