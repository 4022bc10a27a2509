"""The page for a project's members and open invitations."""

from collections.abc import Iterator
from typing import Any

from django.conf import settings
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect
from django.urls import reverse

from handoffs.db.transaction import project_transaction
from handoffs.errors import NotFound, Refused
from handoffs.models import Member, Person, Project, Role
from handoffs.projects.management import last_admin_of
from handoffs.projects.roles import role_in
from handrail.administration import invitations, members
from handrail.administration.mail import send_invitation
from handrail.administration.pages.forms import ROLES, InvitationForm, RoleForm, show
from handrail.web.auth import PageRequest, administered, page
from handrail.web.forms import FORM_ERRORS
from handrail.web.forms.editing import EditForm
from handrail.web.links import base_url


@page("GET", "POST")
def people(request: PageRequest, slug: str) -> HttpResponse:
    project, by = administered(request, slug), request.current_user.actor
    if request.method != "POST":
        return _show(request, project)
    try:
        data = InvitationForm(request.POST).cleaned()
        role, whom = data["role"], data["whom"]
        if data["way"] != "mail":
            token = invitations.invite(project, role, label=whom, by=by)[1]
            return _show(request, project, link=base_url(request) + reverse("invitation", args=[token]))
        send_invitation(project, role, whom, base_url=base_url(request), by=by)
    except FORM_ERRORS as error:
        return _show(request, project, error)
    messages.success(request, f"The invitation was sent to {whom}.")
    return redirect("people", slug)


@page("POST")
def change_role(request: PageRequest, slug: str, person_id: int) -> HttpResponse:
    project = administered(request, slug)
    member = _member(project, person_id)
    edit_form = _role_edit_form(request, member)
    try:
        role = RoleForm(request.POST).cleaned()["role"]
        with project_transaction(project.pk, even_if_archived=True):
            member = _member(project, person_id)
            edit_form = _role_edit_form(request, member)
            if changed := edit_form.changes({_role_field(member): role.value}):
                members.change_role(project, member.person, role, by=request.current_user.actor)
    except FORM_ERRORS as error:
        return _show(request, project, error, refused={member.pk: edit_form})
    name = member.person.username
    message = (
        f"{name} now has the {role} role." if changed else f"Nothing was changed: {name} has the {member.role} role."
    )
    return _done(request, project, message)


@page("POST")
def remove(request: PageRequest, slug: str, person_id: int) -> HttpResponse:
    project = administered(request, slug)
    person = _member(project, person_id).person
    try:
        members.remove(project, person, by=request.current_user.actor)
    except FORM_ERRORS as error:
        return _show(request, project, error)
    return _done(request, project, f"{person.username} is no longer a member of {project.name}.")


@page("POST")
def revoke_invitation(request: PageRequest, slug: str, invitation_id: int) -> HttpResponse:
    project = administered(request, slug)
    invitation = invitations.open_invitations(project).filter(pk=invitation_id).first()
    if invitation is None:
        raise NotFound("That invitation is no longer open. If it was accepted, remove the person instead.")
    invitations.revoke(invitation, by=request.current_user.actor)
    return _done(request, project, "The invitation no longer works.")


def _member(project: Project, person_id: int) -> Member:
    if member := project.members.select_related("person").filter(person=person_id).first():
        return member
    raise NotFound(f"That person is not a member of {project.name}.")


def _role_field(member: Member) -> str:
    """Include the member's id in the name, because the page has one role form for each member."""
    return f"role.{member.person_id}"


def _role_edit_form(request: PageRequest, member: Member) -> EditForm:
    field = _role_field(member)
    return EditForm(request, {field: member.role}, {field: f"Role of {member.person.username}"})


def _done(request: PageRequest, project: Project, message: str) -> HttpResponse:
    """Redirect to the members page or, if the admin has just given up that role, to the inbox."""
    messages.success(request, message)
    still_admin = role_in(project, request.current_user.person.pk) == Role.ADMIN
    return redirect("people", project.slug) if still_admin else redirect("inbox")


def _rows(request: PageRequest, project: Project, refused: dict[int, EditForm]) -> Iterator[dict[str, Any]]:
    last_admin = last_admin_of(project.pk)
    for member in project.members.select_related("person").order_by("person__username"):
        yield {
            "member": member,
            "is_last_admin": member == last_admin,
            # In an archived project a role can only be lowered.
            "roles": [role for role in ROLES if not project.archived_at or Role(member.role).covers(role)],
            "chosen": request.POST.get("role") if member.pk in refused else member.role,
            "edit_form": refused.get(member.pk) or _role_edit_form(request, member),
        }


def _show(
    request: PageRequest,
    project: Project,
    error: Refused | None = None,
    *,
    link: str = "",
    refused: dict[int, EditForm] | None = None,
) -> HttpResponse:
    """Render the page. If a role change failed, `refused` maps that member's id to the form to show again."""
    context = {
        "rows": list(_rows(request, project, refused or {})),
        "installation_admins": Person.objects.filter(is_superuser=True, is_active=True).order_by("username"),
        "invitations": invitations.open_invitations(project),
        "roles": ROLES,
        "can_mail": settings.MAIL_IS_CONFIGURED,
        "days": invitations.LASTS.days,
        "link": link,
        "form": request.POST if error and "whom" in request.POST else {},
    }
    return show(request, "members", context, error, at=reverse("people", args=[project.slug]))
