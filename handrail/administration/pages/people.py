"""The pages on which installation admins list and manage accounts."""

from collections.abc import Callable
from functools import partial

from allauth.mfa.utils import is_mfa_enabled
from django.contrib import messages
from django.core.paginator import Paginator
from django.db.models import Prefetch, Q
from django.http import HttpResponse
from django.shortcuts import redirect
from django.urls import reverse

from handoffs.errors import Invalid, NotFound
from handoffs.models import Member, Person
from handoffs.projects.roles import require_installation_admin
from handrail import accounts
from handrail.accounts import identities
from handrail.administration import people
from handrail.administration.pages.forms import AccountActionForm, AccountSearchForm, show
from handrail.web.auth import PageRequest, page
from handrail.web.forms import FORM_ERRORS
from handrail.web.links import base_url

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
    roles = Prefetch("memberships", Member.objects.select_related("project").order_by("project__name"))
    listing = Paginator(rows.prefetch_related(roles).order_by("-is_active", "username"), 100)
    return show(request, "everyone", {"listing": listing.get_page(request.GET.get("page"))}, None, at=request.path)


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
        "memberships": person.memberships.select_related("project").order_by("project__name"),
        "link": link,
        "is_last_admin": people.is_last_installation_admin(person),
        "resets": _resets(person) if person != request.current_user.person else [],
        "hours": int(accounts.LINK_LASTS.total_seconds() // 3600),
    }
    return show(request, "account", context, error, at=request.path)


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
