from django.db import models

from handoffs.models import Project


class SuggestionCursor(models.Model):
    """The last event of a project that its count of suggested rules reflects."""

    project = models.OneToOneField(Project, models.CASCADE, related_name="suggestion_cursor")
    seq = models.PositiveBigIntegerField(default=0)
    rests_until = models.DateTimeField()
