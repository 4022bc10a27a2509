"""Agent keys and personal keys."""

import secrets
from datetime import timedelta

from django.db.models import Q, Subquery
from django.db.models.functions import Coalesce

from handoffs import clock
from handoffs.actors import Actor
from handoffs.db.compiled_queries import CompiledQuery, Param, read_together
from handoffs.db.transaction import UnitOfWork, project_transaction
from handoffs.digests import hash_token
from handoffs.errors import Forbidden, Invalid
from handoffs.models import Key, Person, Project
from handoffs.parsing import scalars
from handoffs.projects.roles import require_admin, require_personal_keys, role_in
from handoffs.projects.setup import describe_key

USE_NOTED_EVERY = timedelta(minutes=5)
_KEY = CompiledQuery(lambda: Key.objects.filter(token_hash=Param("hash"), revoked_at=None))
_PROJECT_OF_KEY = CompiledQuery(lambda: Project.objects.filter(keys__token_hash=Param("hash")))
_PERSON_OF_KEY = CompiledQuery(
    lambda: Person.objects.filter(
        pk=Subquery(Key.objects.filter(token_hash=Param("hash")).values_list(Coalesce("person", "works_for")))
    )
)


def create_key(
    project: Project,
    *,
    by: Actor,
    agent: str = "",
    works_for: Person | None = None,
    person: Person | None = None,
    label: str = "",
) -> str:
    """Create a key and return its secret. This is the only time that the secret can be seen."""
    if person and (agent or works_for):
        raise Invalid("bad_key", "A key is either a person's or an agent's, not both.")
    with project_transaction(project.pk) as log:
        if person is None:
            require_admin(log.project, by, "make an agent key")
        elif by.type != "system" and by.person_id != person.pk:
            raise Forbidden("not_your_key", "A personal key acts as its person, so only they can make it.")
        else:
            require_personal_keys(log.project)
        return _issue(log, by=by, agent=agent, works_for=works_for, person=person, label=label)[1]


def create_unheld_key(project: Project, *, agent: str, works_for: Person) -> Key:
    """Create a key whose secret is discarded, for an app that signs in as a member's agent. Any member may have one."""
    with project_transaction(project.pk) as log:
        return _issue(log, by=works_for.as_actor(), agent=agent, works_for=works_for, person=None, label="")[0]


def revoke_key(key: Key, *, by: Actor) -> None:
    """Revoke a key. An admin may do so, and so may the key's owner or the person whom its agent works for."""
    with project_transaction(key.project_id, even_if_archived=True) as log:
        if not by.is_person or by.person_id not in (key.person_id, key.works_for_id):
            require_admin(log.project, by, "revoke someone else's key")
        _revoke(key, by=by, log=log)


def revoke_keys_of(person: Person, *, by: Actor, log: UnitOfWork) -> None:
    """Revoke the person's own keys and their agents' keys, so that none works again if the person rejoins."""
    for key in log.project.keys.filter(Q(person=person) | Q(works_for=person), revoked_at=None).order_by("pk"):
        _revoke(key, by=by, log=log)


def find_key(token: str) -> Key | None:
    """Return the key for this token, or None if it is unknown or revoked, or its person has left the project."""
    token_hash = hash_token(token)
    with read_together() as batch:
        keys = batch.all(_KEY, hash=token_hash)
        projects = batch.all(_PROJECT_OF_KEY, hash=token_hash)
        people = batch.all(_PERSON_OF_KEY, hash=token_hash)
    if not keys:
        return None
    key = keys[0]
    key.project = projects[0]
    if key.works_for_id:
        key.works_for = people[0]
    if key.person_id:
        key.person = people[0]
        if role_in(key.project, key.person_id) is None:
            return None
        require_personal_keys(key.project)
    return key


def note_use(key: Key) -> None:
    """Update the key's `last_used_at`, at most every few minutes however busy the key is."""
    now = clock.now()
    if key.last_used_at is None or now - key.last_used_at >= USE_NOTED_EVERY:
        Key.objects.filter(pk=key.pk, last_used_at=key.last_used_at).update(last_used_at=now)


def _issue(
    log: UnitOfWork, *, by: Actor, agent: str, works_for: Person | None, person: Person | None, label: str
) -> tuple[Key, str]:
    if (member := person or works_for) and role_in(log.project, member.pk) is None:
        raise Invalid("not_a_member", f"{member.username} is not a member of {log.project.slug}.")
    token = f"hr_{secrets.token_hex(32)}"
    key = log.project.keys.create(
        token_hash=hash_token(token),
        prefix=token[:11],
        agent=scalars.name(agent, "agent"),
        works_for=works_for,
        person=person,
        label=scalars.name(label, "label"),
    )
    log.append("key.created", by, describe_key(key))
    return key, token


def _revoke(key: Key, *, by: Actor, log: UnitOfWork) -> None:
    if log.project.keys.filter(pk=key.pk, revoked_at=None).update(revoked_at=log.now):
        log.append("key.revoked", by, {"prefix": key.prefix})
