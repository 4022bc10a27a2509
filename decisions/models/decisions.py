from django.db import models

from handoffs.models import Handoff, Person, Project, Task
from handoffs.models.fields import ExactJSONField


class DecisionStatus(models.TextChoices):
    PROPOSED = "proposed"
    APPROVED = "approved"
    REJECTED = "rejected"
    SUPERSEDED = "superseded"
    WITHDRAWN = "withdrawn"


class Decision(models.Model):
    """A decision, which is only a proposal until an approver approves it. Its text never changes."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="decisions", db_index=False)
    number = models.PositiveIntegerField()
    task = models.ForeignKey(Task, models.CASCADE, null=True, related_name="decisions")  # null: project-wide
    text = models.TextField()
    rule = models.BooleanField(default=False)
    options = ExactJSONField(default=list)
    resolver = models.ForeignKey(Person, models.PROTECT, null=True, related_name="+")
    replaces = models.ForeignKey("self", models.PROTECT, null=True, related_name="replacements")
    status = models.CharField(max_length=10, choices=DecisionStatus, default=DecisionStatus.PROPOSED)
    cited_by = models.ManyToManyField(Handoff, related_name="cited")
    proposed_by = ExactJSONField()
    proposed_at = models.DateTimeField()

    decided_by = ExactJSONField(null=True)
    decided_at = models.DateTimeField(null=True)
    option = models.TextField(default="")
    reason = models.TextField(default="")
    link = models.TextField(default="")  # where the agreement can be checked

    # These are set once it is replaced or withdrawn.
    ended_by = ExactJSONField(null=True)
    ended_at = models.DateTimeField(null=True)
    end_reason = models.TextField(default="")

    citing: list[Handoff]  # the latest of `cited_by`; set only by a prefetch

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["project", "number"], name="decisions_are_numbered"),
            models.CheckConstraint(
                condition=~models.Q(status="approved") | models.Q(decided_by__isnull=False),
                name="a_decision_has_a_decider",
            ),
        ]

    @property
    def ref(self) -> str:
        return f"D-{self.number}"

    @property
    def wording(self) -> str:
        """The decision's text, followed by the chosen option if there is one."""
        return f"{self.text} — {self.option}" if self.option else self.text

    @property
    def replaced_by(self) -> "Decision | None":
        decided = (other for other in self.replacements.all() if other.status != DecisionStatus.REJECTED)
        return next((other for other in decided if other.decided_by), None)
