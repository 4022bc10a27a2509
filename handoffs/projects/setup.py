"""A project's settings, members and keys, in the form in which its log records them.

One event holds all of them: `project.created` or, for a project that an earlier release made, `project.recorded`.
Later events hold each change, so `verify` can work out what the rows should be.
"""

from typing import Any

from django.db import connection

from handoffs import clock
from handoffs.digests import digest
from handoffs.models import Key, Person, Project

# The columns of `Project` that `change_settings` changes. `verify` and the configuration file cover each of them.
SETTINGS = (
    "name",
    "needs_evidence",
    "allows_personal_keys",
    "push_shows_content",
    "loop_repeats",
    "loop_transfers",
    "loop_unattended",
    "loops_hold",
    "loops_ignore_progress",
    "observed_loops_open_cards",
    "stalled_minutes",
    "unreported_minutes",
    "approval_minutes",
    "keep_days",
    "masking",
)
_INSTALLATION_ADMINS_LOCK = 0x61646D6E  # any number, the same in every process


def describe_setup(project: Project) -> dict[str, Any]:
    admins = Person.objects.filter(is_superuser=True).order_by("pk")
    members = project.members.select_related("person").order_by("pk")
    keys = project.keys.select_related("person", "works_for").order_by("pk")
    return {
        "slug": project.slug,
        "is_archived": project.archived_at is not None,
        "settings": {name: getattr(project, name) for name in SETTINGS},
        "installation_admins": [describe_person(person) for person in admins],
        "members": [describe_person(member.person) | {"role": member.role} for member in members],
        "keys": [describe_key(key) | {"revoked_at": key.revoked_at and clock.stamp(key.revoked_at)} for key in keys],
    }


def describe_person(person: Person) -> dict[str, Any]:
    return {"name": person.username, **({} if person.is_active else {"deactivated": True})}


def describe_key(key: Key) -> dict[str, Any]:
    labelled = {"label": key.label} if key.label else {}
    return {"prefix": key.prefix, "for": key.as_actor().as_json(), **labelled, "seal": seal_of_key(key)}


def seal_of_key(key: Key) -> str:
    """The list of fields is part of the stored format. It has what the key's actor does not show."""
    return digest([key.token_hash, key.agent, key.works_for_id])


def lock_installation_admins() -> None:
    """Take this before creating a project, and before logging a change of installation admins in every project.

    Otherwise each of two such transactions could miss the other. SQLite runs one write at a time anyway.
    """
    if connection.vendor == "postgresql":
        with connection.cursor() as cursor:
            cursor.execute("SELECT pg_advisory_xact_lock(%s)", [_INSTALLATION_ADMINS_LOCK])
