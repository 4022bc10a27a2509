from django.db import models

from handoffs.models.handoffs import Handoff
from handoffs.models.projects import Project
from handoffs.models.tasks import Task


class OriginalValues(models.Model):
    """What the masks in a handoff stand for. `handoffs.db.originals` deletes the row once nothing needs it."""

    handoff = models.OneToOneField(Handoff, models.CASCADE, primary_key=True, related_name="+")
    project = models.ForeignKey(Project, models.CASCADE, related_name="+", db_index=False)
    task = models.ForeignKey(Task, models.CASCADE, related_name="+")
    encrypted = models.TextField()  # a JSON object, from each mask to its value
    expires_at = models.DateTimeField(null=True)  # set once its action has succeeded

    class Meta:
        indexes = [
            models.Index(fields=["expires_at"], condition=models.Q(expires_at__isnull=False), name="originals_due")
        ]
