from django.db import models

from handoffs.models import Person, Project, Role


class Invitation(models.Model):
    """A role in a project, for whoever first accepts its link. Deleted when it is accepted or revoked."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="+")
    token_hash = models.CharField(max_length=64, unique=True)
    role = models.CharField(max_length=10, choices=Role)
    label = models.CharField(max_length=200, default="")  # a reminder of who the link is for
    email = models.CharField(max_length=254, default="")  # if set, only this address received the link
    invited_by = models.ForeignKey(Person, models.CASCADE, related_name="+")
    created_at = models.DateTimeField()
    expires_at = models.DateTimeField()
