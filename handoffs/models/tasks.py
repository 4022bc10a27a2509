from datetime import timedelta
from functools import lru_cache

from django.db import models

from handoffs import clock
from handoffs.compare.loops import Loop
from handoffs.models.fields import ExactJSONField
from handoffs.models.projects import Project
from handoffs.phases import Phase
from handoffs.text import fold

_fold_known = lru_cache(1024)(fold)  # A project has few agents, and each new name is compared with all of its task's.
# A task enters these indexes only when a person lets its owner go on, or if it has phases. The second is SQL without
# parameters, so that a database can tell that a query with it fits the index.
IS_SILENT = models.Q(silent_since__isnull=False)
HAS_PHASES = models.Q(models.Func("phases", template="%(expressions)s <> '[]'", output_field=models.BooleanField()))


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
    phase_index = models.PositiveSmallIntegerField(default=0)  # how many phases are signed off
    owner = models.TextField(default="")  # if empty, whoever hands off next takes the task
    state = models.CharField(max_length=10, choices=TaskState, default=TaskState.OPEN)
    created_at = models.DateTimeField()
    updated_at = models.DateTimeField()
    erased_at = models.DateTimeField(null=True)
    hold = ExactJSONField(null=True)  # `by`, `at` and `reason`, while an admin keeps it from being pruned or erased
    # Pruning erases what the task held up to this event. Unlike an erased task, a pruned one can take new work.
    pruned_seq = models.PositiveBigIntegerField(default=0, db_default=0)
    pruned_at = models.DateTimeField(null=True)  # when pruning last reached the task's end

    # Denormalized state, so that a new handoff does not need to read the task's history.
    agents = ExactJSONField(default=list)  # each name as it was first spelt, in order of appearance
    handoff_count = models.PositiveIntegerField(default=0)
    has_live_handoffs = models.BooleanField(default=False)
    last_occurred_at = models.DateTimeField(null=True)
    last_transfer_id = models.UUIDField(null=True)  # the latest approved one
    mandate_ended = models.BooleanField(default=False)  # reassigned, finished or closed since that transfer
    silent_since = models.DateTimeField(null=True)  # when people last let the owner go on, if it has been silent since
    last_operation_at = models.DateTimeField(null=True)
    signoff_id = models.UUIDField(null=True)  # the latest sign-off card, which may be closed
    last_note_id = models.UUIDField(null=True)
    turn_id = models.TextField(default="")
    turn_is_new = models.BooleanField(default=False)
    loop = ExactJSONField(null=True)
    loop_card_id = models.UUIDField(null=True)  # the latest loop card, which may be closed
    loop_counts_after = models.PositiveIntegerField(default=0)  # loop counts start after this handoff number
    attended_after = models.PositiveIntegerField(default=0)  # the handoff number when a person last decided
    unattended = models.PositiveIntegerField(default=0)
    incomplete_in_a_row = ExactJSONField(default=dict)  # by sender
    trail = ExactJSONField(default=dict, db_default="{}")  # see `handoffs.compare.progress.trail`

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "folded_ref"], name="one_task_per_ref")]
        indexes = [
            models.Index(fields=["project", "id"], name="tasks_in_order"),
            models.Index(fields=["project", "state", "id"], name="tasks_listed_by_state"),
            models.Index(fields=["project", "-updated_at"], name="tasks_by_activity"),
            models.Index(fields=["project", "state", "-updated_at"], name="tasks_by_state"),
            models.Index(fields=["project", "-updated_at"], condition=models.Q(loop__isnull=False), name="looping"),
            models.Index(fields=["project", "state", "-updated_at"], condition=IS_SILENT, name="silent"),
            models.Index(fields=["project", "state", "-updated_at"], condition=HAS_PHASES, name="phased"),
        ]

    @property
    def current_loop(self) -> Loop | None:
        return Loop.from_json(self.loop) if self.loop else None

    @property
    def phase_list(self) -> list[Phase]:
        return [Phase(**phase) for phase in self.phases]

    @property
    def phase(self) -> str:
        """The name of the current phase, or an empty string if the task has no phases left."""
        return str(self.phases[self.phase_index]["name"]) if self.phase_index < len(self.phases) else ""

    @property
    def is_pruned(self) -> bool:
        """Whether it was pruned, and nothing has happened on it since."""
        return self.pruned_at is not None and self.pruned_at > self.updated_at

    @property
    def is_stalled(self) -> bool:
        waited = clock.now() - self.silent_since if self.silent_since else timedelta()
        return self.state == TaskState.OPEN and waited >= timedelta(minutes=self.project.stalled_minutes)

    def spelling_of(self, agent: str) -> str:
        """Return the spelling that this task already uses for the agent, so that names can be compared with `==`."""
        if agent in self.agents:
            return agent
        folded = fold(agent)
        return next((known for known in self.agents if _fold_known(known) == folded), agent)

    def admit(self, agent: str) -> str:
        spelling = self.spelling_of(agent)
        if spelling and spelling not in self.agents:
            self.agents.append(spelling)
        return spelling
