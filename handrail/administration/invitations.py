"""Invitations. They are the only way for a project's admin to add a member or to let someone create an account."""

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
_SESSION_KEY = "invitation"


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
        log.append("invitation.created", by, _event_data(invitation))
    return invitation, token


def revoke(invitation: Invitation, *, by: Actor) -> None:
    with project_transaction(invitation.project_id, even_if_archived=True) as log:
        require_person(log.project, by, Role.ADMIN, "revoke an invitation")
        _revoke(invitation, by=by, log=log)


def revoke_from_former_admins(*, by: Actor, log: UnitOfWork) -> None:
    """Revoke invitations whose sender is no longer an admin. Otherwise they could keep a link and come back."""
    for invitation in open_invitations(log.project):
        if not _sender_is_admin(invitation):
            _revoke(invitation, by=by, log=log)


def accept(invitation: Invitation, person: Person) -> None:
    with project_transaction(invitation.project_id) as log:
        if _find(invitation.token_hash) is None:
            raise _used_or_expired()
        if not Person.objects.filter(pk=person.pk, is_active=True).exists():
            raise Forbidden("deactivated", "This account has been deactivated.")
        if adds_nothing(invitation, person):
            raise Conflict("already_member", f"You are in {log.project.name} already, so the invitation was not used.")
        Invitation.objects.filter(pk=invitation.pk).delete()
        data = {**_event_data(invitation), "name": person.username, "invited_by": invitation.invited_by.username}
        log.append("invitation.accepted", person.as_actor(), data)
        set_role(person, Role(invitation.role), by=person.as_actor(), log=log)


def adds_nothing(invitation: Invitation, person: Person) -> bool:
    """Tell whether the person already has the invitation's role, or a higher one."""
    role = role_in(invitation.project, person.pk)
    return role is not None and role.covers(invitation.role)


def open_invitations(project: Project) -> QuerySet[Invitation]:
    return _unexpired().filter(project=project).order_by("-pk")


def find_and_remember(request: HttpRequest, token: str | None) -> Invitation:
    """Return the invitation with this token and store it in the session. With no token, return the stored one."""
    invitation = pending_for(request) if token is None else _find(hash_token(token))
    if invitation is None:
        raise _used_or_expired()
    request.session[_SESSION_KEY] = invitation.token_hash
    return invitation


def pending_for(request: HttpRequest) -> Invitation | None:
    """Return the valid invitation that this session opened. Its page is the route `pending_invitation`."""
    token_hash = request.session.get(_SESSION_KEY)
    return _find(token_hash) if token_hash else None


def _find(token_hash: str) -> Invitation | None:
    invitation = _unexpired().filter(token_hash=token_hash, project__archived_at=None).first()
    return invitation if invitation and _sender_is_admin(invitation) else None


def _unexpired() -> QuerySet[Invitation]:
    return Invitation.objects.filter(expires_at__gt=clock.now()).select_related("project", "invited_by")


def _sender_is_admin(invitation: Invitation) -> bool:
    return role_in(invitation.project, invitation.invited_by_id) == Role.ADMIN


def _revoke(invitation: Invitation, *, by: Actor, log: UnitOfWork) -> None:
    if Invitation.objects.filter(pk=invitation.pk).delete()[0]:
        log.append("invitation.revoked", by, _event_data(invitation))


def _event_data(invitation: Invitation) -> dict[str, Any]:
    return {"id": invitation.pk, "role": invitation.role, "label": invitation.label, "email": invitation.email}


def _used_or_expired() -> NotFound:
    return NotFound("This invitation has been used, has expired or was taken back. Ask whoever sent it for a new one.")
