"""Template context for the sidebar and the sign-in pages."""

import json
from typing import Any

from django.conf import settings
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.http import HttpRequest

from decisions.models import Review, ReviewState, Verdict
from handoffs.models import Role
from handrail.web.auth import CurrentUser


def waiting_for(current_user: CurrentUser) -> QuerySet[Review]:
    """The open reviews that this person can settle and has not approved yet, in every project."""
    theirs = Q(pk__in=[])
    for needed in Role:
        if projects := [project for project, role in current_user.roles.items() if role.covers(needed)]:
            theirs |= Q(role=needed, project__in=projects)
    approved = Verdict.objects.filter(review=OuterRef("pk"), digest=OuterRef("digest"), person=current_user.person)
    return Review.objects.filter(theirs, ~Exists(approved), state=ReviewState.OPEN)


def navigation(request: HttpRequest) -> dict[str, Any]:
    current_user: CurrentUser | None = getattr(request, "current_user", None)
    sign_in = {"passwords": settings.PASSWORDS_ARE_ON, "provider": settings.OIDC.get("name")}
    if current_user is None:
        return {"sign_in": sign_in}
    return {
        "sign_in": sign_in,
        "current_user": current_user,
        "project": current_user.sidebar_project,
        "heads": json.dumps({project.pk: project.last_seq for project in current_user.roles}),
        "waiting_count": waiting_for(current_user).count() if current_user.waiting is None else current_user.waiting,
    }
