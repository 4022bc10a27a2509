from django.db import models

from handoffs.models import Project
from handoffs.models.fields import ExactJSONField


class FloodRejection(models.Model):
    """A person's rejection of all of an agent's cards, while it is being carried out. It is deleted when it is done."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="flood_rejections")
    agent = models.TextField()  # as in `Review.agent`
    actor = ExactJSONField()
    reason = models.TextField()
    shown_seq = models.PositiveBigIntegerField()  # the project's last event when the person was shown the flood
    done_seq = models.PositiveBigIntegerField(default=0)  # of the last card that was tried
