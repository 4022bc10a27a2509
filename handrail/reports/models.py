from django.db import models

from handoffs.models import Person, Project
from handoffs.models.fields import ExactJSONField


class WeeklyMail(models.Model):
    """One person's wish for one project's weekly mail."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="weekly_mails", db_index=False)
    person = models.ForeignKey(Person, models.CASCADE, related_name="weekly_mails")
    due_at = models.DateTimeField()
    # The latest subject and paragraphs. They hold counts and the names of people and rules, and nothing from any task.
    wording = ExactJSONField(null=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "person"], name="one_weekly_mail_per_person")]
