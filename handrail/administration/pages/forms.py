"""The forms of the administration pages, and the function that renders those pages."""

from typing import Any

from django.core.exceptions import ValidationError
from django.http import HttpResponse, QueryDict
from django.shortcuts import render

from decisions.policy.presets import STARTS
from handoffs.errors import Refused
from handoffs.models import Person, Project, Role
from handoffs.projects.roles import members
from handrail.accounts.sign_in import NewAccountForm
from handrail.web.auth import PageRequest
from handrail.web.errors.problems import status_of
from handrail.web.forms import Form, NameField, NumberField, StringField, TextField, error_context

ROLES = {
    Role.VIEWER: "Reads everything, and changes nothing",
    Role.REVIEWER: "Also judges handoffs, and answers questions and loops",
    Role.APPROVER: "Also decides proposals and signs off phases",
    Role.ADMIN: "Also manages people, keys, policy, contracts and settings",
}


class RoleForm(Form):
    role = StringField()

    def clean_role(self) -> Role:
        if self.cleaned_data["role"] not in Role.values:
            raise ValidationError(f"Choose a role: {', '.join(Role.values)}.", "bad_role")
        return Role(self.cleaned_data["role"])


class InvitationForm(RoleForm):
    whom = NameField()  # an e-mail address, or a label for a link
    way = StringField()  # "mail" sends the invitation; any other value shows a link


class AcceptInvitationForm(NewAccountForm):
    shown = NumberField()  # the id of the invitation that the page showed


class AgentKeyForm(Form):
    works_for = TextField()
    agent = NameField()
    label = NameField()

    def __init__(self, data: QueryDict, project: Project) -> None:
        super().__init__(data)
        self.project = project

    def clean_works_for(self) -> Person | None:
        name = self.cleaned_data["works_for"]
        person = next((each for each in members(self.project, Role.VIEWER) if each.username == name), None)
        if name and person is None:
            raise ValidationError(f"{name} is not a member of {self.project.name}.", "not_a_member")
        return person


class PersonalKeyForm(Form):
    project = TextField()
    label = NameField()


class NewProjectForm(Form):
    name = NameField()
    policy = TextField()
    slug = TextField()

    def clean_name(self) -> str:
        if not self.cleaned_data["name"]:
            raise ValidationError("A project needs a name.", "name_required")
        return str(self.cleaned_data["name"])

    def clean_policy(self) -> str:
        if self.cleaned_data["policy"] not in STARTS:
            raise ValidationError("Choose one of the starting policies.", "bad_policy")
        return str(self.cleaned_data["policy"])


class AccountSearchForm(Form):
    q = StringField(strip=True)


class AccountActionForm(Form):
    act = StringField()


def show(
    request: PageRequest, template: str, context: dict[str, Any], error: Refused | None, *, at: str
) -> HttpResponse:
    """Render a page. `at` is its own URL, which the browser must show even after a form has posted to another."""
    status = status_of(error) if error else 200
    response = render(request, f"administration/{template}.html", context | error_context(error), status=status)
    if request.method == "POST":
        response["HX-Replace-Url"] = at
    return response
