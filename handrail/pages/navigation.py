"""Template context for the sidebar and the sign-in pages."""

import json
from collections import Counter
from typing import Any

from django.conf import settings
from django.http import HttpRequest

from handoffs.digests import digest
from handoffs.models import Role
from handrail.web.auth import CurrentUser
from handrail.web.inbox_count import waiting_for

PAUSES_SHOWN = 2


def pauses_version(current_user: CurrentUser) -> str:
    """A value that changes whenever a pause is set or lifted in one of this person's projects."""
    ids = [pause["id"] for project in current_user.roles for pause in project.pauses]
    return digest(ids)[:16] if ids else ""


def pause_banner(current_user: CurrentUser, slug: str) -> dict[str, Any]:
    """Return the pauses to show above a page: those of its project or, with no `slug`, of all the person's projects."""
    rows = [
        {"project": project, "pause": pause, "can_lift": role.covers(Role.REVIEWER)}
        for project, role in current_user.roles.items()
        if project.pauses and slug in ("", project.slug) and not project.archived_at
        for pause in project.standing_pauses
    ]
    more = Counter(row["project"] for row in rows[PAUSES_SHOWN:])
    return {
        "rows": rows[:PAUSES_SHOWN],
        "more": list(more.items()),
        "slug": slug,
        "version": pauses_version(current_user),
    }


def navigation(request: HttpRequest) -> dict[str, Any]:
    current_user: CurrentUser | None = getattr(request, "current_user", None)
    sign_in = {"passwords": settings.PASSWORDS_ARE_ON, "provider": settings.OIDC.get("name")}
    if current_user is None:
        return {"sign_in": sign_in}
    slug = request.resolver_match.kwargs.get("slug", "") if request.resolver_match else ""
    return {
        "sign_in": sign_in,
        "pause_banner": pause_banner(current_user, slug),
        "current_user": current_user,
        "project": current_user.sidebar_project,
        "heads": json.dumps({project.id: project.last_seq for project in current_user.roles}),
        "waiting_count": waiting_for(current_user).count() if current_user.waiting is None else current_user.waiting,
    }
