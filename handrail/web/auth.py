"""Authentication for pages: the signed-in person and the current project. Every page except sign-in uses it."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, wraps
from typing import Any, Concatenate, ParamSpec, cast

from django.contrib.auth.views import redirect_to_login
from django.http import HttpRequest, HttpResponse
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_http_methods
from django_htmx.http import HttpResponseClientRedirect, HttpResponseClientRefresh
from django_htmx.middleware import HtmxDetails

from handoffs.actors import Actor
from handoffs.errors import NotFound
from handoffs.models import Person, Project, Role
from handoffs.projects.roles import loaded_whole, require_admin, roles_of
from handoffs.text import fold

P = ParamSpec("P")
MOST_LISTED = 30  # projects


@dataclass
class CurrentUser:
    person: Person
    held: dict[Project, Role]
    project: Project | None = None  # the project that this page belongs to
    waiting: int | None = None  # how many reviews wait for the person, if this page counted them

    @cached_property
    def roles(self) -> dict[Project, Role]:
        """The person's effective roles.

        In an archived project everyone is a viewer, so nothing there waits for them.
        """
        return self.held | {project: Role.VIEWER for project in self.held if project.archived_at}

    @property
    def actor(self) -> Actor:
        return self.person.as_actor()

    def enter(self, slug: str) -> Project:
        self.project = next((project for project in self.roles if project.slug == slug), None)
        if self.project is None:
            raise NotFound("There is no such project, or you are not a member of it.")
        return loaded_whole(self.project)

    @property
    def has_many_projects(self) -> bool:
        """Whether a page should ask for part of a project's name, in place of listing them all."""
        return len(self.held) > MOST_LISTED

    def projects_named(self, text: str) -> list[Project]:
        """Return the person's projects that have this text in their name or slug."""
        wanted = fold(text)
        return [each for each in self.held if not wanted or wanted in each.slug or wanted in fold(each.name)]

    def is_at_least(self, role: str) -> bool:
        return self.project is not None and self.roles[self.project].covers(role)

    @property
    def reviews(self) -> bool:
        return self.is_at_least(Role.REVIEWER)

    @property
    def approves(self) -> bool:
        return self.is_at_least(Role.APPROVER)

    @property
    def administers(self) -> bool:
        """Whether the person is the project's admin. Admins keep the settings and audit log of an archived project."""
        return self.project is not None and self.held[self.project] == Role.ADMIN

    @property
    def sidebar_project(self) -> Project | None:
        return self.project or next(map(loaded_whole, self.held), None)

    @property
    def reviews_sidebar_project(self) -> bool:
        return self.sidebar_project is not None and self.roles[self.sidebar_project].covers(Role.REVIEWER)

    @property
    def administers_sidebar_project(self) -> bool:
        return self.sidebar_project is not None and self.held[self.sidebar_project] == Role.ADMIN


class PageRequest(HttpRequest):
    current_user: CurrentUser
    htmx: HtmxDetails


def page(
    *methods: str,
) -> Callable[[Callable[Concatenate[PageRequest, P], HttpResponse]], Callable[..., HttpResponse]]:
    """Decorate a view that requires sign-in and allows only `methods`. It sets `request.current_user`."""

    def decorate(view: Callable[Concatenate[PageRequest, P], HttpResponse]) -> Callable[..., HttpResponse]:
        @wraps(view)
        def guarded(request: HttpRequest, /, *args: Any, **kwargs: Any) -> HttpResponse:
            visit = cast(PageRequest, request)
            if not isinstance(request.user, Person):
                return _to_sign_in(visit)
            visit.current_user = CurrentUser(request.user, roles_of(request.user))
            try:
                return view(visit, *args, **kwargs)
            except NotFound:
                if request.method == "GET" and visit.htmx and not visit.htmx.boosted and not visit.current_user.project:
                    return HttpResponseClientRefresh()  # a live page of a project that the person can no longer see
                raise

        allowed = [*methods, "HEAD"] if "GET" in methods else list(methods)
        return never_cache(require_http_methods(allowed)(guarded))

    return decorate


def administered(request: PageRequest, slug: str, to: str = "open its settings") -> Project:
    project = request.current_user.enter(slug)
    require_admin(project, request.current_user.actor, to)
    return project


def _to_sign_in(request: PageRequest) -> HttpResponse:
    if request.htmx and request.method == "POST":
        return HttpResponse(status=401)  # the page shows a notice and keeps what was typed
    if request.method == "GET" and (request.htmx.boosted or not request.htmx):
        wanted = request.get_full_path()
    else:
        wanted = re.sub(r"^https?://[^/]*", "", request.headers.get("Referer", "")) or "/"
    response = redirect_to_login(wanted)
    return HttpResponseClientRedirect(response.url) if request.htmx else response
