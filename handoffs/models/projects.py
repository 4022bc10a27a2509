from django.contrib.auth.models import AbstractUser
from django.db import models

from handoffs import clock
from handoffs.actors import Actor
from handoffs.compare.loops import Limits
from handoffs.models.fields import ExactJSONField
from handoffs.pauses import Pause


class Person(AbstractUser):
    """Someone who signs in. A superuser is an admin of every project."""

    def as_actor(self) -> Actor:
        return Actor("person", self.username, person_id=self.pk)


class Role(models.TextChoices):
    """A project role. Each role can do everything that the ones before it can."""

    VIEWER = "viewer"
    REVIEWER = "reviewer"
    APPROVER = "approver"
    ADMIN = "admin"

    def covers(self, needed: str) -> bool:
        return _RANKS[self] >= _RANKS[needed]


_RANKS = {role: rank for rank, role in enumerate(Role.values)}


class Project(models.Model):
    slug = models.SlugField(max_length=50, unique=True)
    name = models.CharField(max_length=200)
    created_at = models.DateTimeField(default=clock.now)
    archived_at = models.DateTimeField(null=True)  # while set, the project can be read but not changed

    policy = ExactJSONField(default=dict)
    policy_source = models.TextField(default="")  # as it was written
    policy_version = models.PositiveIntegerField(default=0)
    # For each `allow` rule whose errors sent it back to asking: the key of its conditions, and its counts at that time.
    stopped_rules = ExactJSONField(default=dict, db_default="{}")
    # These two let a write skip the tables of totals and standing approvals, if the project has none.
    measures = ExactJSONField(default=list, db_default="[]")  # what the running totals add up
    standing_until = models.DateTimeField(null=True)  # when the last of the active standing approvals expires
    suggested_rules = models.PositiveIntegerField(default=0, db_default=0)  # how many were on offer at the last count
    phases = ExactJSONField(default=list)  # the phases that a new task starts with
    pauses = ExactJSONField(default=list, db_default="[]")  # those that stand, oldest first

    needs_evidence = models.BooleanField(default=True)
    allows_personal_keys = models.BooleanField(default=True)
    push_shows_content = models.BooleanField(default=False, db_default=False)
    loop_repeats = models.PositiveIntegerField(default=Limits.repeats)
    loop_transfers = models.PositiveIntegerField(default=Limits.transfers)
    loop_unattended = models.PositiveIntegerField(default=Limits.unattended)
    loops_hold = models.BooleanField(default=True)
    loops_ignore_progress = models.BooleanField(default=False, db_default=False)
    observed_loops_open_cards = models.BooleanField(default=False)
    stalled_minutes = models.PositiveIntegerField(default=30)
    unreported_minutes = models.PositiveIntegerField(default=10)
    approval_minutes = models.PositiveIntegerField(default=24 * 60)
    keep_days = models.PositiveIntegerField(null=True)  # how long an idle task keeps its content; null is for ever
    masking = ExactJSONField(default=dict, db_default="{}")  # see `handoffs.masking.settings`
    masking_key = models.TextField(default="", db_default="")  # encrypted; empty until masking is first turned on

    # Counters, which change only under the project's lock.
    last_seq = models.PositiveBigIntegerField(default=0)
    last_hash = models.CharField(max_length=64, default="")
    last_task_number = models.PositiveBigIntegerField(default=0)
    open_cards = models.PositiveIntegerField(default=0, db_default=0)
    floods = ExactJSONField(default=dict)  # the agents that have one: each folded name, and the name

    @property
    def has_spot_checks(self) -> bool:
        return any("spot_check" in rule for rule in self.policy.get("rules", ()))

    @property
    def loop_limits(self) -> Limits:
        return Limits(self.loop_repeats, self.loop_transfers, self.loop_unattended)

    @property
    def standing_pauses(self) -> list[Pause]:
        return [Pause(**stored) for stored in self.pauses]


class Member(models.Model):
    project = models.ForeignKey(Project, models.CASCADE, related_name="members")
    person = models.ForeignKey(Person, models.CASCADE, related_name="memberships")
    role = models.CharField(max_length=10, choices=Role)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "person"], name="one_role_per_member")]


class Key(models.Model):
    """An agent key or, with a `person`, a personal key. Only its hash is kept."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="keys")
    token_hash = models.CharField(max_length=64, unique=True)
    prefix = models.CharField(max_length=12)
    agent = models.TextField(default="")  # empty: it speaks for any agent
    works_for = models.ForeignKey(Person, models.PROTECT, null=True, related_name="+")
    person = models.ForeignKey(Person, models.PROTECT, null=True, related_name="+")
    created_at = models.DateTimeField(default=clock.now)
    revoked_at = models.DateTimeField(null=True)
    label = models.CharField(max_length=200, default="", db_default="")
    last_used_at = models.DateTimeField(null=True)  # to within a few minutes

    class Meta:
        constraints = [
            models.CheckConstraint(
                condition=models.Q(person=None) | models.Q(agent="", works_for=None),
                name="key_is_personal_or_an_agents",
            )
        ]

    def as_actor(self) -> Actor:
        if self.person:
            return Actor("person", self.person.username, person_id=self.person.pk, key_id=self.pk)
        return Actor(
            "agent",
            self.agent or "agent",
            key_id=self.pk,
            speaks_for_any=not self.agent,
            works_for=self.works_for.username if self.works_for else "",
        )
