"""Authentication by API key or OAuth token. The credential determines the project and the actor."""

from contextlib import suppress
from dataclasses import dataclass, replace

from django.db import OperationalError
from django.http import HttpRequest
from ninja.security import HttpBearer

from handoffs.actors import Actor
from handoffs.db.transaction import require_unarchived
from handoffs.errors import Forbidden, Refused
from handoffs.models import Project
from handoffs.projects.keys import find_key, note_use
from handrail.connected_apps import THROUGH_MCP, connections
from handrail.web import grouping, known_keys, rate_limit
from handrail.web.errors.problems import Unauthorized
from handrail.web.waiting import wait_for_commit

_POSTS_THAT_READ = ("/api/v1/contracts/replay",)
# Before `BodyLimit` reads a large body, it sends the request without one, to learn whether the sender may send it. In
# the ASGI scope, this key is "asking" for that request, and "admitted" for the one with the body.
ADMISSION = "handrail.admission"


@dataclass(frozen=True)
class Caller:
    project: Project
    actor: Actor
    key_hash: str = ""
    writes: bool = True
    app_url: str = ""  # the redirect URI, if the caller is an app that signed in through OAuth


class ApiRequest(HttpRequest):
    """A request whose key has been accepted."""

    auth: Caller


class KeyAuth(HttpBearer):
    def __call__(self, request: HttpRequest) -> Caller:
        return self.authenticate(request, bearer_token(request))

    def authenticate(self, request: HttpRequest, token: str) -> Caller:
        caller = grouping.together(_identify_once, (token, THROUGH_MCP in request.META.get("asgi.scope", {})), None)
        if request.method != "GET":
            if request.path not in _POSTS_THAT_READ:
                require_unarchived(caller.project)
                if not caller.writes:
                    message = "This connection can only read. A reviewer can connect the app again, and allow writing."
                    raise Forbidden("read_only", message)
            if request.META.get("asgi.scope", {}).get(ADMISSION) != "admitted":  # or it would count twice
                rate_limit.writes.count(caller.key_hash)
        wait_for_commit(request)
        return caller


def awaits_body(request: HttpRequest) -> bool:
    """Return whether this request only asks to send a large body. The view then answers 204 to allow that."""
    return bool(request.META.get("asgi.scope", {}).get(ADMISSION) == "asking")


def bearer_token(request: HttpRequest) -> str:
    scheme, _, token = str(request.META.get("HTTP_AUTHORIZATION", "")).strip().partition(" ")
    if scheme.lower() != "bearer" or not token:
        raise Unauthorized("key_required", "Send `Authorization: Bearer KEY`. `handrail key add` makes a key.")
    return token.strip()


def _identify_once(credential: tuple[str, bool], requests: list[None]) -> list[Caller]:
    return [identify(credential[0], through_mcp=credential[1])] * len(requests)


def identify(token: str, *, through_mcp: bool) -> Caller:
    try:
        caller = _caller_with(token, through_mcp=through_mcp)
    except Refused:
        known_keys.forget(token)
        raise
    person_id = caller.actor.person_id if caller.actor.is_person else None
    known_keys.remember(token, known_keys.Owner(caller.project.pk, person_id))
    return caller


def _caller_with(token: str, *, through_mcp: bool) -> Caller:
    if not token.startswith(connections.ACCESS_PREFIX):
        key = find_key(token)
        if key is None:
            raise Unauthorized("bad_key", "This key is unknown or has been revoked.")
        # A read still works when the database takes no writes, as on a full disk.
        with suppress(OperationalError):
            note_use(key)
        return Caller(key.project, key.as_actor(), key.token_hash)
    if not through_mcp:
        raise Unauthorized("bad_key", "A token from browser sign-in opens only /mcp. Use an agent key here.")
    if (found := connections.signed_in(token)) is None:
        message = "This sign-in has expired or been revoked, or its person has left the project. Sign in again."
        raise Unauthorized("bad_token", message)
    connection, may_write = found
    assert connection.key is not None
    actor = replace(connection.key.as_actor(), connected_by=connection.person_id)
    return Caller(connection.project, actor, connection.key.token_hash, may_write, connection.redirect_uri)
