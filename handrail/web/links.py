"""The addresses of pages."""

import os

from django.conf import settings
from django.http import HttpRequest
from django.urls import reverse

from decisions.models import Decision, Review
from handoffs.models import Handoff, Project, Task
from handrail.environment import LISTENING_AT


def path_of(thing: Task | Handoff | Review | Decision, project: Project) -> str:
    if isinstance(thing, Task):
        return reverse("task", args=[project.slug, thing.ref])
    if isinstance(thing, Handoff):
        return reverse("handoff", args=[project.slug, thing.pk])
    if isinstance(thing, Review):
        return reverse("review", args=[thing.pk])
    return reverse("decision", args=[project.slug, thing.ref])


def base_url(request: HttpRequest) -> str:
    return settings.PUBLIC_URL or f"{request.scheme}://{request.get_host()}"


def site_url() -> str:
    """Return the base URL for links made outside a request: the public URL, or else where `serve` listens."""
    return settings.PUBLIC_URL or os.environ.get(LISTENING_AT, "http://127.0.0.1:8000")
