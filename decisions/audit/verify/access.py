"""Compares a project's members, the installation's admins and the project's keys with their events."""

from collections import defaultdict
from typing import Any

from decisions.audit.verify.rows import Break, Row, comparing, unlogged
from decisions.audit.verify.setup import Setup
from handoffs import clock
from handoffs.events import types_that_verify
from handoffs.models import Key, Member, Person
from handoffs.projects.setup import describe_key

Logged = tuple[Any, Row]  # a value, and the event that last set it


def check(setup: Setup) -> None:
    _check_people(setup)
    _check_keys(setup)


class _People:
    """Who has a role according to the log, by username."""

    def __init__(self, setup: Setup) -> None:
        self.roles: dict[str, Logged] = {}
        self.installation_admins: dict[str, Row] = {}
        self.is_active: dict[str, Logged] = {}
        for person in setup.recorded["installation_admins"]:
            self._follow("installation_admin.added", person, setup.event)
        for person in setup.recorded["members"]:
            self._follow("member.added", person, setup.event)
        for event in setup.changes(types_that_verify("role")):
            self._follow(event.type, event.data, event)

    def _follow(self, type: str, data: dict[str, Any], event: Row) -> None:
        name = data["name"]
        match type:
            case "member.added" | "member.changed":
                self.roles[name] = data["role"], event
            case "member.removed":
                self.roles.pop(name, None)
            case "installation_admin.added":
                self.installation_admins[name] = event
            case "installation_admin.removed":
                self.installation_admins.pop(name, None)
            case _:
                self.is_active[name] = type == "member.reactivated", event
        # A project's log has nothing about an account while that has no role in it.
        if type.endswith(".added"):
            self.is_active[name] = not data.get("deactivated"), event


def _check_people(setup: Setup) -> None:
    logged = _People(setup)
    members = list(setup.scope.of(Member).order_by("pk").values_list("person__username", "person__is_active", "role"))
    admins = list(Person.objects.filter(is_superuser=True).order_by("pk").values_list("username", "is_active"))
    for name, _, role in members:
        if name not in logged.roles:
            raise unlogged(f"Member {name}")
        wanted, event = logged.roles.pop(name)
        with comparing(f"Member {name}") as same:
            same(event, role=(role, wanted))
    for name, (_, event) in logged.roles.items():
        raise Break(f"Member {name} was deleted: event {event.seq} records their role.")
    for name, _ in admins:
        if logged.installation_admins.pop(name, None) is None:
            raise unlogged(f"Installation admin {name}")
    for name, event in logged.installation_admins.items():
        raise Break(f"Installation admin {name} was deleted: event {event.seq} records their role.")
    for name, is_active in [member[:2] for member in members] + admins:
        wanted, event = logged.is_active.get(name, (True, setup.event))
        with comparing(f"The account of {name}") as same:
            same(event, being_active=(is_active, wanted))


def _check_keys(setup: Setup) -> None:
    made = {key["for"]["key_id"]: (key, setup.event) for key in setup.recorded["keys"]}
    # A revocation names only the key's prefix, which two keys can share, so it is matched by its time too.
    revocations: defaultdict[str, list[Logged]] = defaultdict(list)
    for key in setup.recorded["keys"]:
        if key["revoked_at"]:
            revocations[key["prefix"]].append((key["revoked_at"], setup.event))
    for event in setup.changes(types_that_verify("key")):
        if event.type == "key.created":
            made[event.data["for"]["key_id"]] = event.data, event
        else:
            revocations[event.data["prefix"]].append((clock.stamp(event.at), event))
    with comparing("A key"):
        rows = list(setup.scope.of(Key).select_related("person", "works_for").order_by("pk"))
    for row in rows:
        if row.pk not in made:
            raise unlogged(f"Key {row.prefix}…")
        _check_key(row, *made.pop(row.pk), revocations[row.prefix])
    for key, event in made.values():
        raise Break(f"Key {key['prefix']}… was deleted: event {event.seq} records it.")
    for prefix, unmatched in revocations.items():
        for _, event in unmatched:
            raise Break(f"Key {prefix}… was changed: event {event.seq} records that it was revoked.")


def _check_key(row: Key, logged: dict[str, Any], event: Row, revocations: list[Logged]) -> None:
    """Take the key's revocation, if it has one, out of `revocations`."""
    subject = f"Key {logged['prefix']}…"
    with comparing(subject) as same:
        stored = describe_key(row)
        same(
            event,
            prefix=(stored["prefix"], logged["prefix"]),
            holder=(stored["for"], logged["for"]),
            label=(stored.get("label"), logged.get("label")),
            # During an upgrade, a process of the earlier release can still make a key, which then has no seal.
            hash=(stored["seal"], logged.get("seal", stored["seal"])),
        )
        if row.revoked_at:
            times = [at for at, _ in revocations]
            if (at := clock.stamp(row.revoked_at)) not in times:
                raise Break(f"{subject} was changed: no event records that it was revoked at {at}.")
            del revocations[times.index(at)]
