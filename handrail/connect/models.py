from django.db import models

from handoffs.models import Project


class Refusal(models.Model):
    """A count of agents' recently refused requests with the same key, interface and error code."""

    # null if the key matched no project
    project = models.ForeignKey(Project, models.CASCADE, null=True, related_name="+")
    key_prefix = models.CharField(max_length=12)
    door = models.CharField(max_length=10)
    code = models.CharField(max_length=60)
    detail = models.TextField()  # the latest error message
    count = models.PositiveBigIntegerField()
    last_at = models.DateTimeField()
