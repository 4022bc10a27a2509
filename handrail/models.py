"""Models that only the interfaces use."""

from django.db import models

from handoffs.models import Person, Project


class SignInLink(models.Model):
    """Deleted when it is used."""

    token_hash = models.CharField(max_length=64, unique=True)
    person = models.ForeignKey(Person, models.CASCADE, null=True, related_name="+")  # null: the first admin
    expires_at = models.DateTimeField()


class IdempotencyKey(models.Model):
    project = models.ForeignKey(Project, models.CASCADE, related_name="+", db_index=False)
    key = models.CharField(max_length=64)  # a digest of the header and of who sent it
    request = models.CharField(max_length=64)  # a digest of the route and the body
    object_id = models.TextField()  # what was written or, for a batch or many verdicts, how each item ended
    created_at = models.DateTimeField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "key"], name="one_write_per_key")]


class FormSubmission(models.Model):
    """A form that was submitted in the last day. See `handrail.web.resubmission`."""

    key = models.CharField(max_length=64, primary_key=True)  # a keyed digest of the form's address and content
    answer = models.TextField(default="")  # encrypted; empty until the first request has been answered
    sent_at = models.DateTimeField(db_index=True)


class RateWindow(models.Model):
    """One key's latest minute under the rate limit. See `handrail.web.rate_limit`."""

    key_hash = models.CharField(max_length=64, primary_key=True)
    ends_at = models.DateTimeField()
    taken = models.PositiveBigIntegerField(default=0)  # the writes that processes have taken so far
