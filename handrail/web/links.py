"""The addresses of pages."""

import os
from functools import lru_cache
from urllib.parse import urlencode
from uuid import UUID

from django.conf import settings
from django.http import HttpRequest
from django.urls import get_script_prefix, reverse

from decisions.models import Decision, Review, SpotCheck
from handoffs.models import Handoff, Project, Task
from handrail.environment import LISTENING_AT

_BASE_URL = "handrail.base_url"


def path_of(thing: Task | Handoff | Review | SpotCheck | Decision, project: Project) -> str:
    if isinstance(thing, Task):
        return reverse("task", args=[project.slug, thing.ref])
    if isinstance(thing, Handoff):
        return path_with_id("handoff", project.slug, id=thing.pk)
    if isinstance(thing, Review):
        return path_with_id("review", id=thing.pk)
    if isinstance(thing, SpotCheck):
        return path_with_id("spot_check", project.slug, id=thing.pk)
    return reverse("decision", args=[project.slug, thing.ref])


def path_with_id(route: str, *arguments: str, id: UUID) -> str:
    """Every write and each row of the inbox needs such an address, and `reverse` is slow."""
    return _without_id(get_script_prefix(), route, arguments) + str(id)


@lru_cache(maxsize=256)
def _without_id(prefix: str, route: str, arguments: tuple[str, ...]) -> str:
    return reverse(route, args=[*arguments, UUID(int=0)]).removesuffix(str(UUID(int=0)))


def base_url(request: HttpRequest) -> str:
    # An answer can hold hundreds of addresses, and `get_host` validates the host each time.
    if _BASE_URL not in request.META:
        request.META[_BASE_URL] = settings.PUBLIC_URL or f"{request.scheme}://{request.get_host()}"
    return str(request.META[_BASE_URL])


def site_url() -> str:
    """Return the base URL for links made outside a request: the public URL, or else where `serve` listens."""
    return settings.PUBLIC_URL or os.environ.get(LISTENING_AT, "http://127.0.0.1:8000")


def flood_path(project: Project, agent: str) -> str:
    # The name is in the query because it can be anything, such as `..`, which a browser would take out of a path.
    return f"/p/{project.slug}/flood?{urlencode({'agent': agent})}"
