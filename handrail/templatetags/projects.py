"""Lists of a person's projects. A template's loop over hundreds of them takes longer than the rest of a page."""

from collections.abc import Iterable
from functools import lru_cache
from html import escape

from django import template
from django.urls import get_script_prefix, reverse
from django.utils.safestring import SafeString, mark_safe

from handoffs.models import Project
from handrail.rendering.text import untrusted

register = template.Library()


@register.simple_tag
def project_links(projects: Iterable[Project], route: str, separator: str = "") -> SafeString:
    """Link to the same page of each project."""
    links = (
        f'<a href="{project_path(each, route)}">{untrusted(each.name)}{" (archived)" * bool(each.archived_at)}</a>'
        for each in projects
    )
    return mark_safe(escape(separator).join(links))


@register.simple_tag
def project_options(projects: Iterable[Project], chosen: str) -> SafeString:
    options = (
        f'<option value="{escape(each.slug)}"{" selected" * (each.slug == chosen)}>{escape(each.name)}</option>'
        for each in projects
    )
    return mark_safe("".join(options))


@register.filter
def project_path(project: Project, route: str) -> SafeString:
    return _path(get_script_prefix(), route, project.slug)


@lru_cache(maxsize=4096)
def _path(prefix: str, route: str, slug: str) -> SafeString:
    return mark_safe(escape(reverse(route, args=[slug])))
