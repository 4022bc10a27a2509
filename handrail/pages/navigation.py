"""What the sidebar and the sign-in pages need."""

import json
from typing import Any

from django.conf import settings
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.http import HttpRequest

from decisions.models import Review, ReviewState, Verdict
from handoffs.models import Role
from handrail.pages.visits import Visitor


def waiting_for(visitor: Visitor) -> QuerySet[Review]:
    """The open reviews that this person can settle and has not approved yet, in every project."""
    theirs = Q(pk__in=[])
    for needed in Role:
        if projects := [project for project, role in visitor.roles.items() if role.covers(needed)]:
            theirs |= Q(role=needed, project__in=projects)
    approved = Verdict.objects.filter(review=OuterRef("pk"), digest=OuterRef("digest"), person=visitor.person)
    return Review.objects.filter(theirs, ~Exists(approved), state=ReviewState.OPEN)


def navigation(request: HttpRequest) -> dict[str, Any]:
    visitor: Visitor | None = getattr(request, "visitor", None)
    sign_in = {"passwords": settings.PASSWORDS_ARE_ON, "provider": settings.OIDC.get("name")}
    if visitor is None:
        return {"sign_in": sign_in}
    return {
        "sign_in": sign_in,
        "visitor": visitor,
        "project": visitor.sidebar_project,
        "heads": json.dumps({project.pk: project.last_seq for project in visitor.roles}),
        "waiting_count": waiting_for(visitor).count() if visitor.waiting is None else visitor.waiting,
    }
