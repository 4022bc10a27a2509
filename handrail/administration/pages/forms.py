"""What these pages share: the roles, and how they answer a form that was refused."""

from typing import Any

from django.http import HttpResponse
from django.shortcuts import render

from handoffs.errors import Invalid, Refused
from handoffs.models import Role
from handrail.web.auth import PageRequest
from handrail.web.errors.problems import status_of
from handrail.web.forms import refusal

ROLES = {
    Role.VIEWER: "Reads everything, and changes nothing",
    Role.REVIEWER: "Also judges handoffs, and answers questions and loops",
    Role.APPROVER: "Also decides proposals and signs off phases",
    Role.ADMIN: "Also manages people, keys, policy, contracts and settings",
}


def role_in_form(request: PageRequest) -> Role:
    if (role := request.POST.get("role", "")) not in Role.values:
        raise Invalid("bad_role", f"Choose a role: {', '.join(Role.values)}.")
    return Role(role)


def show(
    request: PageRequest, template: str, context: dict[str, Any], error: Refused | None, *, at: str
) -> HttpResponse:
    """`at` is the page's own address, so that reloading after a form that posts elsewhere still finds it."""
    status = status_of(error) if error else 200
    response = render(request, f"administration/{template}.html", context | refusal(error), status=status)
    if request.method == "POST":
        response["HX-Replace-Url"] = at
    return response
