"""Lists of a person's projects. A template's loop over hundreds of them takes longer than the rest of a page."""

from collections.abc import Collection, Iterable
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
    prefix = get_script_prefix()
    links = (_link(prefix, route, each.slug, each.name, bool(each.archived_at)) for each in projects)
    return mark_safe(escape(separator).join(links))


@lru_cache(maxsize=4096)
def _link(prefix: str, route: str, slug: str, name: str, is_archived: bool) -> str:
    return f'<a href="{_path(prefix, route, slug)}">{untrusted(name)}{" (archived)" * is_archived}</a>'


@register.simple_tag
def project_options(projects: Iterable[Project], chosen: str) -> SafeString:
    return mark_safe("".join(_option(each.slug, each.name, each.slug == chosen) for each in projects))


@lru_cache(maxsize=4096)
def _option(slug: str, name: str, is_chosen: bool) -> str:
    return f'<option value="{escape(slug)}"{" selected" * is_chosen}>{escape(name)}</option>'


@register.simple_tag
def project_checkboxes(projects: Iterable[Project], unticked: Collection[int]) -> SafeString:
    """Each has a hidden field too, so that the view can tell an unticked project from one that the form lacked."""
    return mark_safe("".join(_checkbox(each.slug, each.name, each.pk not in unticked) for each in projects))


@lru_cache(maxsize=4096)
def _checkbox(slug: str, name: str, is_ticked: bool) -> str:
    box = f'<input type="checkbox" name="projects" value="{escape(slug)}"{" checked" * is_ticked}>'
    shown = f'<input type="hidden" name="shown" value="{escape(slug)}">'
    return f'{shown}<label class="option">{box}{untrusted(name)}</label>'


@register.filter
def project_path(project: Project, route: str) -> SafeString:
    return _path(get_script_prefix(), route, project.slug)


@lru_cache(maxsize=4096)
def _path(prefix: str, route: str, slug: str) -> SafeString:
    return mark_safe(escape(reverse(route, args=[slug])))
