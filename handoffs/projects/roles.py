"""Who may see and do what in a project."""

from collections.abc import Callable, Collection, Sequence
from functools import cache

from django.db.models import OuterRef, Q, Subquery

from handoffs.actors import Actor
from handoffs.db import instances
from handoffs.db.compiled_queries import Batch, CompiledQuery, IsAmong, Param
from handoffs.errors import Forbidden
from handoffs.models import Key, Member, Person, Project, Role
from handoffs.text import fold

_ROLE = CompiledQuery(
    lambda: Person.objects.filter(pk=Param("id"), is_active=True).values_list(
        "is_superuser", Subquery(Member.objects.filter(project=Param("project"), person=OuterRef("pk")).values("role"))
    )
)
# The columns that a page may read of each of a person's projects, which can be hundreds.
_LISTED = (
    *("id", "slug", "name", "archived_at", "last_seq", "last_hash"),
    *("pauses", "floods", "allows_personal_keys", "masking_key"),
)
_OTHERS = [field.attname for field in Project._meta.fields if field.attname not in _LISTED]
_EVERY_PROJECT = CompiledQuery(lambda: Project.objects.order_by("name").only(*_LISTED))
_THEIR_PROJECTS = CompiledQuery(
    lambda: Project.objects.filter(members__person=Param("id")).order_by("name").values_list(*_LISTED, "members__role")
)
_OTHER_COLUMNS = CompiledQuery(lambda: Project.objects.filter(pk=Param("id")).values_list(*_OTHERS))
_ROLES = {role.value: role for role in Role}
_LIVE_KEY = CompiledQuery(lambda: Key.objects.filter(pk=Param("id"), revoked_at=None).values_list("id"))
_LIVE_KEYS = CompiledQuery(lambda: Key.objects.filter(IsAmong("id", "ids"), revoked_at=None).values_list("id"))


def roles_of(person: Person) -> dict[Project, Role]:
    """Return the person's role in each project that they can see, sorted by name with archived projects last.

    Most of the projects' columns are deferred. Pass a project through `loaded_whole` before you work in it.
    """
    held = [(each, Role.ADMIN) for each in _EVERY_PROJECT.all()] if person.is_superuser else memberships_of(person)
    return dict(sorted(held, key=lambda pair: pair[0].archived_at is not None))


def memberships_of(person: Person) -> list[tuple[Project, Role]]:
    """Return the roles that the person was given, sorted by project name. Columns are deferred as in `roles_of`."""
    rows = _THEIR_PROJECTS.values(id=person.pk)
    return [(instances.loaded(Project, zip(_LISTED, row, strict=False), {}), _ROLES[row[-1]]) for row in rows]


def loaded_whole(project: Project) -> Project:
    """Load the columns that `roles_of` deferred, in one query.

    The others keep their values. A page that has begun to read must not claim a later `last_seq` than it has seen.
    """
    if project.get_deferred_fields():
        for row in _OTHER_COLUMNS.values(id=project.pk):
            vars(project).update(dict(zip(_OTHERS, row, strict=True)) | vars(project))
    return project


def role_in(project: Project, person_id: int | None) -> Role | None:
    """Query the person's current role. It is never cached, so a role that was just removed does not count."""
    for is_superuser, role in _ROLE.values(project=project, id=person_id or 0):
        return Role.ADMIN if is_superuser else _ROLES.get(role)
    return None


def members(project: Project, needed: str) -> list[Person]:
    """Return everyone who has this role or a higher one, sorted by username."""
    return _members_query(needed).all(id=project.pk)


@cache
def _members_query(needed: str) -> CompiledQuery[Person]:
    given = Member.objects.filter(project=Param("id"), role__in=[role.value for role in Role if role.covers(needed)])
    has_role = Q(is_superuser=True) | Q(pk__in=given.values("person"))
    return CompiledQuery(lambda: Person.objects.filter(has_role, is_active=True).order_by("username"))


def find_member(project: Project, name: str, needed: str) -> Person | None:
    return next((person for person in members(project, needed) if fold(person.username) == fold(name)), None)


def require_person(project: Project, by: Actor, needed: str, to: str) -> Role:
    """Refuse anyone but a person with this role or a higher one. `to` completes "Only a person can …"."""
    if not by.is_person:
        raise Forbidden("people_only", f"Only a person can {to}. An agent key never can.")
    _require_live_key(project, by)
    return require_role(project, role_in(project, by.person_id), needed, to)


def require_role(project: Project, role: Role | None, needed: str, to: str) -> Role:
    """Refuse a role lower than `needed`. This is for a caller that has already loaded the person's role."""
    if role is None or not role.covers(needed):
        have = f"yours is {role}" if role else "you have none"
        raise Forbidden("role_required", f"It takes the {needed} role in {project.name} to {to}; {have}.")
    return role


def require_admin(project: Project, by: Actor, to: str) -> None:
    """Refuse anyone but an admin of the project or the command line."""
    if by.type != "system":
        require_person(project, by, Role.ADMIN, to)


def require_installation_admin(by: Actor, to: str) -> None:
    admins = Person.objects.filter(is_superuser=True, is_active=True)
    if by.type != "system" and not (by.is_person and admins.filter(pk=by.person_id or 0).exists()):
        raise Forbidden("role_required", f"Only an installation admin can {to}.")


def require_contributor(project: Project, by: Actor, to: str, *, live_key: Sequence[object] | None = None) -> None:
    """Refuse viewers. Agents, and people with any higher role, are allowed.

    `live_key` is the result of `read_live_key`, if the caller has read that together with its other queries.
    """
    if by.is_person:
        require_person(project, by, Role.REVIEWER, to)
        return
    _require_live_key(project, by, live_key)
    if by.connected_by and not ((role := role_in(project, by.connected_by)) and role.covers(Role.REVIEWER)):
        raise Forbidden("read_only", f"{by.works_for}, who connected this app, is no longer a reviewer here.")


def require_personal_keys(project: Project) -> None:
    if not project.allows_personal_keys:
        raise Forbidden("personal_keys_forbidden", f"{project.name} does not allow personal keys.")


def read_live_key(batch: Batch, by: Actor) -> Sequence[object]:
    return batch.values(_LIVE_KEY, id=by.key_id) if by.key_id else []


def read_live_keys(batch: Batch, actors: Collection[Actor]) -> Callable[[Actor], Sequence[object]]:
    """After the batch has run, the result gives for each of the actors what `read_live_key` would have."""
    live = batch.values(_LIVE_KEYS, ids=[by.key_id for by in actors if by.key_id])
    return lambda by: [row for row in live if row[0] == by.key_id]


def _require_live_key(project: Project, by: Actor, live_key: Sequence[object] | None = None) -> None:
    """Check the key again under the project's lock, because it may have been revoked while the write waited."""
    if by.key_id and not (_LIVE_KEY.values(id=by.key_id) if live_key is None else live_key):
        raise Forbidden("bad_key", "This key has been revoked, so nothing was changed.")
    if by.uses_personal_key:
        require_personal_keys(project)
