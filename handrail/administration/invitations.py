"""Invitations: the only way into a project, and to an account, that a project's admin can give."""

import secrets
from datetime import timedelta
from typing import Any

from django.db.models import QuerySet
from django.http import HttpRequest

from handoffs import clock
from handoffs.actors import Actor
from handoffs.db.transaction import UnitOfWork, project_transaction
from handoffs.digests import hash_token
from handoffs.errors import Conflict, Forbidden, NotFound
from handoffs.models import Person, Project, Role
from handoffs.parsing import scalars
from handoffs.projects.management import set_role
from handoffs.projects.roles import require_person, role_in
from handrail.accounts.addresses import read_address
from handrail.administration.models import Invitation

LASTS = timedelta(days=7)
_OPENED = "invitation"


def invite(project: Project, role: Role, *, by: Actor, label: str = "", email: str = "") -> tuple[Invitation, str]:
    """Return the invitation and its token. This is the only time that the token can be seen."""
    token = secrets.token_urlsafe(32)
    with project_transaction(project.pk) as log:
        require_person(log.project, by, Role.ADMIN, "invite people")
        Invitation.objects.filter(project=project, expires_at__lte=log.now).delete()
        invitation = Invitation.objects.create(
            project=log.project,
            token_hash=hash_token(token),
            role=role,
            label=scalars.name(label, "label"),
            email=read_address(email) if email else "",
            invited_by_id=by.person_id or 0,
            created_at=log.now,
            expires_at=log.now + LASTS,
        )
        log.append("invitation.created", by, _described(invitation))
    return invitation, token


def revoke(invitation: Invitation, *, by: Actor) -> None:
    with project_transaction(invitation.project_id, even_if_archived=True) as log:
        require_person(log.project, by, Role.ADMIN, "revoke an invitation")
        _revoke(invitation, by=by, log=log)


def revoke_those_of_former_admins(*, by: Actor, log: UnitOfWork) -> None:
    """Otherwise an admin could keep a link with which to come back."""
    for invitation in open_in(log.project):
        if not _is_backed(invitation):
            _revoke(invitation, by=by, log=log)


def accept(invitation: Invitation, person: Person) -> None:
    with project_transaction(invitation.project_id) as log:
        if _find(invitation.token_hash) is None:
            raise _spent()
        if not Person.objects.filter(pk=person.pk, is_active=True).exists():
            raise Forbidden("deactivated", "This account has been deactivated.")
        if adds_nothing(invitation, person):
            raise Conflict("already_member", f"You are in {log.project.name} already, so the invitation was not used.")
        Invitation.objects.filter(pk=invitation.pk).delete()
        said = {**_described(invitation), "name": person.username, "invited_by": invitation.invited_by.username}
        log.append("invitation.accepted", person.as_actor(), said)
        set_role(person, Role(invitation.role), by=person.as_actor(), log=log)


def adds_nothing(invitation: Invitation, person: Person) -> bool:
    role = role_in(invitation.project, person.pk)
    return role is not None and role.covers(invitation.role)


def open_in(project: Project) -> QuerySet[Invitation]:
    return _unexpired().filter(project=project).order_by("-pk")


def opened(request: HttpRequest, token: str | None) -> Invitation:
    """The invitation with this token, which the session then remembers; with no token, the one that it remembers."""
    invitation = pending_for(request) if token is None else _find(hash_token(token))
    if invitation is None:
        raise _spent()
    request.session[_OPENED] = invitation.token_hash
    return invitation


def pending_for(request: HttpRequest) -> Invitation | None:
    """The valid invitation whose link this session opened. Its page is the route `pending_invitation`."""
    token_hash = request.session.get(_OPENED)
    return _find(token_hash) if token_hash else None


def _find(token_hash: str) -> Invitation | None:
    invitation = _unexpired().filter(token_hash=token_hash, project__archived_at=None).first()
    return invitation if invitation and _is_backed(invitation) else None


def _unexpired() -> QuerySet[Invitation]:
    return Invitation.objects.filter(expires_at__gt=clock.now()).select_related("project", "invited_by")


def _is_backed(invitation: Invitation) -> bool:
    return role_in(invitation.project, invitation.invited_by_id) == Role.ADMIN


def _revoke(invitation: Invitation, *, by: Actor, log: UnitOfWork) -> None:
    if Invitation.objects.filter(pk=invitation.pk).delete()[0]:
        log.append("invitation.revoked", by, _described(invitation))


def _described(invitation: Invitation) -> dict[str, Any]:
    return {"id": invitation.pk, "role": invitation.role, "label": invitation.label, "email": invitation.email}


def _spent() -> NotFound:
    return NotFound("This invitation has been used, has expired or was taken back. Ask whoever sent it for a new one.")
