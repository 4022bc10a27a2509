"""The Slack app's settings, people's links and the messages that were posted. No row holds a card's text."""

from django.conf import settings
from django.db import models

from decisions.models import Review
from handoffs import clock
from handoffs.encryption import EncryptedTextField, can_read
from handoffs.models import Person, Project


class App(models.Model):
    """The installation's one Slack app. The row outlives its tokens, so that links survive a change of tokens."""

    id = models.PositiveSmallIntegerField(primary_key=True, default=1)
    bot_token = EncryptedTextField(default="")
    app_token = EncryptedTextField(default="")
    team_id = models.CharField(max_length=40, default="")
    team_name = models.TextField(default="")
    bot_user_id = models.CharField(max_length=40, default="")
    is_restored = models.BooleanField(default=False)  # it came from a backup, and waits for an admin

    # One process at a time holds the socket and sends the messages. It reports here, for the others to show.
    holder = models.CharField(max_length=32, default="")
    leased_until = models.DateTimeField(null=True)
    has_socket = models.BooleanField(default=False)
    problem = models.TextField(default="")

    @classmethod
    def in_use(cls) -> "App | None":
        app = cls.objects.exclude(bot_token="").filter(is_restored=False).first() if settings.SLACK_API_URL else None
        return app if app and app.is_readable else None

    @property
    def is_readable(self) -> bool:
        return can_read(self, "bot_token", "app_token")

    @property
    def is_held(self) -> bool:
        return self.leased_until is not None and self.leased_until > clock.now()

    @property
    def is_connected(self) -> bool:
        return self.is_held and self.has_socket and not self.problem


class Use(models.TextChoices):
    OFF = "off", "Send nothing to Slack"
    SHOW = "show", "Show cards in Slack, with a link to decide them here"
    DECIDE = "decide", "Show cards in Slack, and let people decide them there"


class ProjectSetting(models.Model):
    """How a project uses Slack. A project without a row sends nothing."""

    project = models.OneToOneField(Project, models.CASCADE, related_name="slack_setting")
    use = models.CharField(max_length=10, choices=Use, default=Use.OFF)
    channel = models.CharField(max_length=100, default="")  # `#name` or an id
    seq = models.PositiveBigIntegerField(default=0)  # the last event that has been read

    @classmethod
    def of(cls, project: Project) -> "ProjectSetting":
        return cls.objects.filter(project=project).first() or cls()


class Link(models.Model):
    """The Slack user who may act as this person."""

    person = models.ForeignKey(Person, models.CASCADE, related_name="slack_links", db_index=False)
    user_id = models.CharField(max_length=40, unique=True)
    name = models.TextField()
    created_at = models.DateTimeField(default=clock.now)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["person"], name="one_slack_user_per_person")]


class LinkRequest(models.Model):
    """A link that a person has confirmed on the site. It takes effect when that Slack user enters its code."""

    nonce = models.CharField(max_length=40, unique=True)  # of the address, which can be confirmed only once
    person = models.ForeignKey(Person, models.CASCADE, related_name="slack_link_requests")
    user_id = models.CharField(max_length=40)
    name = models.TextField()
    code_hash = models.CharField(max_length=64)
    tries_left = models.PositiveSmallIntegerField()
    created_at = models.DateTimeField(default=clock.now)


class Message(models.Model):
    """One card, or one flood, in one channel or direct conversation."""

    review = models.ForeignKey(Review, models.CASCADE, related_name="+", db_index=False)  # a flood's first card
    is_flood = models.BooleanField(default=False)
    target = models.CharField(max_length=100)  # a channel as it was named, or a user's id
    person = models.ForeignKey(Person, models.SET_NULL, null=True, related_name="+")  # for a direct message

    # Slack's own names for the message, which are empty until it is posted.
    channel_id = models.CharField(max_length=40, default="")
    ts = models.CharField(max_length=40, default="")
    content_digest = models.CharField(max_length=64, default="")  # of what Slack has now

    due_at = models.DateTimeField(null=True)  # set while it must be posted, or may be out of date
    failures = models.PositiveIntegerField(default=0)
    problem = models.TextField(default="")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["review", "is_flood", "target"], name="one_message_per_place")]
        indexes = [models.Index(fields=["due_at"], condition=models.Q(due_at__isnull=False), name="slack_messages_due")]


class Click(models.Model):
    """A click or a submitted form that has been acted on. Slack can deliver one twice, and to different processes."""

    key = models.CharField(max_length=64, primary_key=True)
    at = models.DateTimeField(db_index=True)
