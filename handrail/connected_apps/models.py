from django.db import models

from handoffs import clock
from handoffs.models import Key, Person, Project


class Connection(models.Model):
    """A person's consent that one app may work for them, in one project, as one agent."""

    person = models.ForeignKey(Person, models.CASCADE, related_name="+")
    project = models.ForeignKey(Project, models.CASCADE, related_name="+")
    agent = models.TextField()
    can_write = models.BooleanField()
    app_name = models.TextField()  # as the app gave it; not verified
    client_hash = models.CharField(max_length=64)
    redirect_uri = models.TextField()
    code_challenge = models.CharField(max_length=43)
    # The key is created when the code is exchanged. Events name it as their actor, and revoking it ends the connection.
    key = models.OneToOneField(Key, models.CASCADE, null=True, related_name="+")
    created_at = models.DateTimeField(default=clock.now)
    used_at = models.DateTimeField(null=True)


class TokenKind(models.TextChoices):
    CODE = "code"
    ACCESS = "access"
    REFRESH = "refresh"


class Token(models.Model):
    """An OAuth code or token, stored only as a hash. A spent one is kept so that a second use can be detected."""

    connection = models.ForeignKey(Connection, models.CASCADE, related_name="tokens")
    kind = models.CharField(max_length=10, choices=TokenKind)
    token_hash = models.CharField(max_length=64, unique=True)
    expires_at = models.DateTimeField()
    spent_at = models.DateTimeField(null=True)
