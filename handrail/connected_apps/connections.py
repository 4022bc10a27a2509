"""Creating, using and revoking app connections. Each connection acts through an agent key whose secret nobody has."""

import secrets
from contextlib import suppress
from datetime import timedelta

from django.db import OperationalError, transaction
from django.db.models import QuerySet

from handoffs import clock
from handoffs.actors import SYSTEM, Actor
from handoffs.db.transaction import project_transaction, require_unarchived
from handoffs.digests import hash_token
from handoffs.models import Person, Role
from handoffs.projects.keys import create_unheld_key, revoke_key
from handoffs.projects.roles import role_in
from handrail.connected_apps.models import Connection, Token, TokenKind

ACCESS_PREFIX = f"{TokenKind.ACCESS}."
LASTS = {
    TokenKind.CODE: timedelta(minutes=5),
    TokenKind.ACCESS: timedelta(hours=1),
    TokenKind.REFRESH: timedelta(days=30),
}
# A refresh token can be reused this long, since an app may lose the response or refresh from two windows at once.
_REFRESH_GRACE = timedelta(minutes=1)
_MOST_TOKENS = 200


def consent(connection: Connection) -> str:
    """Save a new connection, and return the code that its app exchanges for tokens."""
    require_unarchived(connection.project)
    with transaction.atomic():
        Connection.objects.filter(key=None, created_at__lt=clock.now() - 2 * LASTS[TokenKind.CODE]).delete()
        connection.save()
        return _issue(connection, TokenKind.CODE)


def find_token(secret: str, *kinds: TokenKind) -> Token | None:
    """Return the token with this secret, unless it has expired or its connection has been revoked."""
    tokens = Token.objects.select_related("connection__project", "connection__key__works_for")
    return tokens.filter(
        token_hash=hash_token(secret), kind__in=kinds, expires_at__gt=clock.now(), connection__key__revoked_at=None
    ).first()


def exchange(token: Token) -> tuple[str, str] | None:
    """Spend a code or a refresh token, and return a new access token and refresh token, or None if it is refused.

    A second use means that two parties hold the token, and nothing tells which is the app, so it revokes the
    connection.
    """
    with project_transaction(token.connection.project_id, even_if_archived=True) as log:
        fresh = Token.objects.select_related("connection").filter(pk=token.pk, connection__key__revoked_at=None).first()
        if fresh is None or role_in(log.project, fresh.connection.person_id) is None:
            return None
        connection = fresh.connection
        if fresh.spent_at is None:
            connection.tokens.filter(pk=token.pk).update(spent_at=log.now)
        elif token.kind == TokenKind.CODE or log.now - fresh.spent_at > _REFRESH_GRACE:
            revoke(connection, by=SYSTEM)
            return None
        if connection.key_id is None:
            if log.project.archived_at or _lost_access_since(connection):
                return None
            connection.key = create_unheld_key(log.project, agent=connection.agent, works_for=connection.person)
            connection.save(update_fields=["key"])
        latest = list(connection.tokens.order_by("-pk").values_list("pk", flat=True)[:_MOST_TOKENS])
        connection.tokens.exclude(pk__in=latest, expires_at__gt=log.now).delete()
        return _issue(connection, TokenKind.ACCESS), _issue(connection, TokenKind.REFRESH)


def signed_in(secret: str) -> tuple[Connection, bool] | None:
    """Return an access token's connection and whether it may write, and record that it was used.

    Both results are limited by the person's current role in the project.
    """
    token = find_token(secret, TokenKind.ACCESS)
    if token is None or (role := role_in(token.connection.project, token.connection.person_id)) is None:
        return None
    connection, now = token.connection, clock.now()
    if connection.used_at is None or now - connection.used_at > timedelta(minutes=1):
        # A read still works when the database takes no writes, as on a full disk.
        with suppress(OperationalError):
            Connection.objects.filter(pk=connection.pk).update(used_at=now)
    return connection, connection.can_write and role.covers(Role.REVIEWER)


def connections_of(person: Person) -> QuerySet[Connection]:
    rows = Connection.objects.filter(person=person, key__isnull=False, key__revoked_at=None)
    return rows.select_related("project", "key").order_by("-pk")


def revoke(connection: Connection, *, by: Actor) -> None:
    if connection.key:
        revoke_key(connection.key, by=by)


def _lost_access_since(connection: Connection) -> bool:
    """Return whether the person has lost access since they consented.

    This reads the event log, because a connection has no key to revoke until its code is exchanged.
    """
    losses = ("member.removed", "member.deactivated", "installation_admin.removed")
    events = connection.project.events.filter(type__in=losses, at__gte=connection.created_at)
    return any(event.data["name"] == connection.person.username for event in events)


def _issue(connection: Connection, kind: TokenKind) -> str:
    # The token ends like an API key, so the secret scan removes it if it is pasted into a handoff.
    secret = f"{kind}.hr_{secrets.token_hex(32)}"
    connection.tokens.create(kind=kind, token_hash=hash_token(secret), expires_at=clock.now() + LASTS[kind])
    return secret
