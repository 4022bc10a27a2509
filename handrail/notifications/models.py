"""Destinations and their deliveries. Rows refer to events and reviews, and never copy their text."""

import uuid

from django.db import models

from handoffs import clock
from handoffs.encryption import EncryptedTextField, can_read, stored_value
from handoffs.models import Person, Project
from handoffs.models.fields import ExactJSONField
from handrail.notifications.event_types import unknown_among

ESCALATED = "review.escalated"
FLOOD_STARTED = "flood.started"
WEEKLY_REPORT = "report.weekly"  # the `event_type` of a weekly mail, which no event causes


class Cursor(models.Model):
    """The last event of a project for which deliveries have been made."""

    project = models.OneToOneField(Project, models.CASCADE, related_name="notification_cursor")
    seq = models.PositiveBigIntegerField()


class Kind(models.TextChoices):
    WEBHOOK = "webhook"
    CHANNEL = "channel"
    MAIL = "mail"
    PUSH = "push"
    SLACK = "slack"  # a direct message from the Slack app


class Device(models.Model):
    """A browser in which a person has turned push notifications on. `push/validity.py` says how long it lasts."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    person = models.ForeignKey(Person, models.CASCADE, related_name="+")
    name = models.CharField(max_length=60)
    endpoint = EncryptedTextField()  # the address at its push service, which is never shown
    p256dh = EncryptedTextField()  # this and `auth` are the browser's keys, for which messages are encrypted
    auth = EncryptedTextField()
    push_key_id = models.PositiveIntegerField(default=1, db_default=1)  # the `PushKey` that it subscribed with
    browser = models.CharField(max_length=64)  # the digest of the browser's cookie
    session_key = models.CharField(max_length=40)
    auth_hash = models.CharField(max_length=64)  # as in the session
    created_at = models.DateTimeField(default=clock.now)

    @property
    def is_readable(self) -> bool:
        return can_read(self, "endpoint", "p256dh", "auth")


class PushKey(models.Model):
    """The private key with which this installation identifies itself to push services.

    A second one is made only if the first cannot be decrypted. The first is kept, since its encryption key may return.
    """

    secret = EncryptedTextField()


class Destination(models.Model):
    """A webhook, a channel, or one way of telling one person about one project."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    project = models.ForeignKey(Project, models.CASCADE, related_name="destinations", db_index=False)
    kind = models.CharField(max_length=10, choices=Kind)
    person = models.ForeignKey(Person, models.CASCADE, null=True, related_name="+")
    device = models.ForeignKey(Device, models.CASCADE, null=True, related_name="destinations")
    name = models.CharField(max_length=200, default="")
    url = EncryptedTextField(default="")  # may hold a token, so it is never shown
    salt = EncryptedTextField(default="", db_default="")  # of the address's seal
    place = models.TextField(default="")  # what is shown instead: the host, or the service
    event_types = ExactJSONField(default=list)  # such as `review.opened` or `task.*`; empty for all
    after_seq = models.PositiveBigIntegerField(default=0)  # only later events are sent to it
    paused = models.BooleanField(default=False)
    created_at = models.DateTimeField(default=clock.now)

    secret = EncryptedTextField(default="")
    old_secret = EncryptedTextField(default="")  # also signs for a while, so that the receiver can switch
    old_secret_until = models.DateTimeField(null=True)

    rests_until = models.DateTimeField(null=True)  # backoff, after it was unreachable or asked for a pause
    failures = models.PositiveIntegerField(default=0)  # consecutive failed attempts
    last_tried_at = models.DateTimeField(null=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["project", "person", "kind"], condition=models.Q(device=None), name="one_destination_per_way"
            ),
            models.UniqueConstraint(fields=["project", "device"], name="one_destination_per_device"),
        ]

    @property
    def unknown_types(self) -> list[str]:
        """Release 0.1.0 accepted types of event that do not exist."""
        return unknown_among(self.event_types)

    @property
    def has_address(self) -> bool:
        """A configuration file can add a channel or a webhook without one. It is paused until it gets one."""
        return stored_value(self, "url") != ""

    @property
    def unreadable(self) -> list[str]:
        """Which of `url` and `secret` cannot be decrypted, as after a restore without the encryption key."""
        return [column for column in ("url", "secret") if not can_read(self, column)]

    def wants(self, event_type: str) -> bool:
        if self.kind == Kind.CHANNEL and event_type == FLOOD_STARTED:
            event_type = "review.opened"  # It stands for all the cards of the flood.
        family = f"{event_type.partition('.')[0]}.*"
        return not self.event_types or event_type in self.event_types or family in self.event_types


class State(models.TextChoices):
    PENDING = "pending"
    SENT = "sent"
    FAILED = "failed"
    SKIPPED = "skipped"


class Delivery(models.Model):
    """One event for a webhook, a group of reviews for people, or, with neither, a test."""

    destination = models.ForeignKey(Destination, models.CASCADE, related_name="deliveries", db_index=False)
    message_id = models.UUIDField(default=uuid.uuid4)  # the same in every attempt
    event_type = models.CharField(max_length=40, default="")
    event_seq = models.PositiveBigIntegerField(null=True)
    task_id = models.PositiveBigIntegerField(null=True)  # of a webhook's event, since a task's events go in order
    reviews = ExactJSONField(null=True)  # for each review's id, the types of event to report
    state = models.CharField(max_length=10, choices=State, default=State.PENDING)
    created_at = models.DateTimeField()
    due_at = models.DateTimeField(null=True)  # set exactly while it is pending
    leased_until = models.DateTimeField(null=True)  # while it is offered to the workers, or is being sent
    attempts = models.PositiveIntegerField(default=0)
    tried_at = models.DateTimeField(null=True)
    outcome = models.TextField(default="")  # of the last attempt, in Handrail's own words

    class Meta:
        indexes = [
            models.Index(
                fields=["destination", "due_at", "id"], condition=models.Q(due_at__isnull=False), name="deliveries_due"
            ),
            models.Index(
                fields=["destination", "leased_until"],
                condition=models.Q(leased_until__isnull=False),
                name="deliveries_leased",
            ),
            models.Index(fields=["destination", "id"], name="delivery_log"),
            models.Index(fields=["created_at"], name="deliveries_by_age"),
        ]

    @property
    def is_test(self) -> bool:
        return self.event_seq is None and self.reviews is None

    @property
    def sets_pace(self) -> bool:
        """Whether the next message about reviews must keep its distance from this one."""
        return not self.is_test and self.event_type != WEEKLY_REPORT


class Scope(models.TextChoices):
    ALL = "all", "Everything that I can decide"
    MINE = "mine", "Only what names me, is assigned to me or is escalated to me"
    NONE = "none", "Nothing"


class Pace(models.IntegerChoices):
    """The least number of minutes between two messages about one project."""

    SOON = 5, "Right away, then at most every 5 minutes"
    HOURLY = 60, "At most once an hour"
    DAILY = 24 * 60, "At most once a day"


class Preference(models.Model):
    """A person's choices about what reaches them. A person without a row has the defaults."""

    person = models.OneToOneField(Person, models.CASCADE, related_name="mail_preference")
    scope = models.CharField(max_length=10, choices=Scope, default=Scope.ALL)  # for mail
    pace = models.PositiveIntegerField(choices=Pace, default=Pace.SOON)
    muted = ExactJSONField(default=list)  # projects' ids
    scopes = ExactJSONField(default=dict, db_default="{}")  # for each way other than mail, by its kind
    order = ExactJSONField(default=list, db_default="[]")  # the kinds of the ways, the one to try first at the start
    uses_all_ways = models.BooleanField(default=False, db_default=False)  # at once, instead of one after another

    quiet_from = models.TimeField(null=True)
    quiet_until = models.TimeField(null=True)
    time_zone = models.CharField(max_length=64, default="", db_default="")  # an IANA name
    escalations_break_quiet = models.BooleanField(default=False, db_default=False)
