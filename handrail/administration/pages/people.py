"""The pages on which installation admins list and manage accounts."""

from collections.abc import Callable
from functools import partial

from allauth.mfa.utils import is_mfa_enabled
from django.contrib import messages
from django.core.paginator import Paginator
from django.db.models import Count, Q, Window
from django.db.models.functions import RowNumber
from django.http import HttpResponse
from django.shortcuts import redirect
from django.urls import reverse

from handoffs.db.id_lists import id_list
from handoffs.errors import Invalid, NotFound
from handoffs.models import Member, Person, Project, Role
from handoffs.projects.roles import memberships_of, require_installation_admin
from handrail import accounts
from handrail.accounts import identities
from handrail.administration import people
from handrail.administration.pages.forms import AccountActionForm, AccountSearchForm, show
from handrail.web.auth import PageRequest, page
from handrail.web.forms import FORM_ERRORS
from handrail.web.links import base_url

ROLES_LISTED = 5  # beside a name in the list of people. The person's own page has them all.
_ACTIONS: dict[str, tuple[Callable[..., object], str]] = {
    "deactivate": (partial(people.set_active, active=False), "is deactivated"),
    "reactivate": (partial(people.set_active, active=True), "can sign in again"),
    "make_admin": (partial(people.set_installation_admin, admin=True), "is an installation admin"),
    "unmake_admin": (partial(people.set_installation_admin, admin=False), "is no longer an installation admin"),
    "forget_password": (partial(people.reset, what="password"), "has no password. Make them a sign-in link"),
    "remove_two_step": (partial(people.reset, what="two_step"), "is no longer asked for a code"),
    "disconnect": (partial(people.reset, what="single_sign_on"), "is no longer connected to single sign-on"),
}


@page("GET")
def everyone(request: PageRequest) -> HttpResponse:
    require_installation_admin(request.current_user.actor, "see every account")
    query = AccountSearchForm(request.GET).cleaned()["q"]
    rows = Person.objects.filter(Q(username__icontains=query) | Q(email__icontains=query))
    listing = Paginator(rows.order_by("-is_active", "username"), 100).get_page(request.GET.get("page"))
    roles = _first_roles([person.pk for person in listing])
    context = {"listing": listing, "people": [(person, *roles.get(person.pk, ([], 0))) for person in listing]}
    return show(request, "everyone", context, None, at=request.path)


def _first_roles(person_ids: list[int]) -> dict[int, tuple[list[tuple[str, str]], int]]:
    """Return each person's first roles, with the names of their projects, and how many more the person has."""
    members = Member.objects.filter(person__in=id_list(person_ids)).annotate(
        place=Window(RowNumber(), partition_by="person", order_by="project__name"),
        total=Window(Count("id"), partition_by="person"),
    )
    first = members.filter(place__lte=ROLES_LISTED).order_by("place")
    found: dict[int, tuple[list[tuple[str, str]], int]] = {}
    for person_id, role, name, total in first.values_list("person", "role", "project__name", "total"):
        found.setdefault(person_id, ([], max(total - ROLES_LISTED, 0)))[0].append((Role(role).label, name))
    return found


@page("GET", "POST")
def account(request: PageRequest, person_id: int) -> HttpResponse:
    by, link, error = request.current_user.actor, "", None
    require_installation_admin(by, "manage accounts")
    if (person := Person.objects.filter(pk=person_id).first()) is None:
        raise NotFound("There is no such person.")
    if request.method == "POST":
        try:
            if (act := AccountActionForm(request.POST).cleaned()["act"]) == "link":
                link = base_url(request) + people.make_sign_in_link(person, by=by)
            else:
                return _change(request, person, act)
        except FORM_ERRORS as refused:
            error = refused
    context = {
        "person": person,
        "memberships": _projects_by_role(person),
        "link": link,
        "is_last_admin": people.is_last_installation_admin(person),
        "resets": _resets(person) if person != request.current_user.person else [],
        "hours": int(accounts.LINK_LASTS.total_seconds() // 3600),
    }
    return show(request, "account", context, error, at=request.path)


def _projects_by_role(person: Person) -> list[tuple[str, list[Project]]]:
    """Return the person's projects under each role that they have, the highest role first."""
    found: dict[str, list[Project]] = {role: [] for role in reversed(Role)}
    for project, role in memberships_of(person):
        found[role].append(project)
    return [(Role(role).label, projects) for role, projects in found.items() if projects]


def _resets(person: Person) -> list[tuple[str, str, str]]:
    """Return the action, title and help text for each sign-in method that this person has."""
    ways = [
        ("forget_password", "Password", "They are signed out, and can set a new one after using a sign-in link."),
        (
            "remove_two_step",
            "Two-step sign-in",
            "For a lost authenticator app. First confirm that the request really comes from them.",
        ),
        ("disconnect", "Single sign-on", "Forgets which identity at the provider is theirs."),
    ]
    has = (person.has_usable_password(), is_mfa_enabled(person), identities.is_connected(person))
    return [way for way, has_it in zip(ways, has, strict=True) if has_it]


def _change(request: PageRequest, person: Person, act: str) -> HttpResponse:
    if act not in _ACTIONS:
        raise Invalid("unknown_act", "Use one of the buttons on this page.")
    change, outcome = _ACTIONS[act]
    change(person, by=request.current_user.actor)
    messages.success(request, f"{person.username} {outcome}.")
    return redirect(reverse("inbox") if person == request.current_user.person else request.path)
