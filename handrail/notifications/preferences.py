"""Each person's choice of what they are sent."""

from typing import Any

from django.conf import settings
from django.contrib import messages
from django.db import transaction
from django.http import HttpResponse
from django.shortcuts import redirect, render

from handoffs import clock
from handoffs.errors import Conflict, Invalid
from handoffs.models import Person, Project, Role
from handrail.notifications import health
from handrail.notifications.gathering import GATHER
from handrail.notifications.models import Delivery, Destination, Pace, Preference, Scope
from handrail.web.auth import PageRequest, page
from handrail.web.edit_forms import EditForm
from handrail.web.errors.problems import status_of
from handrail.web.forms import Form, ListField, NumberField, StringField, error_context

_LABELS = {"scope": "Tell me about", "pace": "How often"}


class PreferencesForm(Form):
    scope = StringField()
    pace = NumberField()
    shown = ListField()  # the slugs of the projects that had a checkbox
    projects = ListField()  # the slugs of those that were ticked


@page("GET", "POST")
def mail_preferences(request: PageRequest) -> HttpResponse:
    person, error = request.current_user.person, None
    projects = [project for project, role in request.current_user.roles.items() if role.covers(Role.REVIEWER)]
    chosen = _preference_of(person)
    form = _edit_form(request, chosen, projects)
    if request.method == "POST":
        data = PreferencesForm(request.POST).cleaned()
        # Only those that the form showed, so that a project joined since then is not muted by its absence.
        shown = [project for project in projects if project.slug in data["shown"]]
        sent = Preference(scope=data["scope"], pace=data["pace"] or 0)
        sent.muted = [project.pk for project in shown if project.slug not in data["projects"]]
        try:
            _require_valid(sent.scope, sent.pace)
            chosen = sent
            with transaction.atomic():
                Person.objects.select_for_update(no_key=True).get(pk=person.pk)
                stored = _preference_of(person)
                form = _edit_form(request, stored, projects)
                _save(person, stored, sent, shown, form.changes(_values(sent, shown)))
        except (Invalid, Conflict) as refused:
            error = refused
            chosen.muted += [pk for pk in _preference_of(person).muted if pk not in {each.pk for each in shown}]
        else:
            messages.success(request, "Your choices are saved.")
            return redirect("mail_preferences")
    failing = Destination.objects.filter(person=person, project__in=projects, failures__gt=0).select_related("project")
    context = error_context(error) | {
        "chosen": chosen,
        "edit_form": form,
        "scopes": Scope.choices,
        "paces": Pace.choices,
        "mail_projects": projects,
        "mail_works": settings.MAIL_IS_CONFIGURED,
        "is_failing": any(mailbox in health.unreached_in(mailbox.project) for mailbox in failing),
    }
    return render(request, "notifications/preferences.html", context, status=status_of(error) if error else 200)


def _preference_of(person: Person) -> Preference:
    return Preference.objects.filter(person=person).first() or Preference()


def _values(preference: Preference, projects: list[Project]) -> dict[str, Any]:
    """In the form's own words, since a warning about a clash quotes them."""
    wanted = {f"project.{project.pk}": project.pk not in preference.muted for project in projects}
    return {"scope": preference.get_scope_display(), "pace": preference.get_pace_display(), **wanted}


def _edit_form(request: PageRequest, stored: Preference, projects: list[Project]) -> EditForm:
    return EditForm(
        request, _values(stored, projects), _LABELS | {f"project.{each.pk}": each.name for each in projects}
    )


def _save(person: Person, stored: Preference, sent: Preference, shown: list[Project], changes: dict[str, Any]) -> None:
    switched = {project.pk for project in shown if f"project.{project.pk}" in changes}
    choose(
        person,
        scope=(sent if "scope" in changes else stored).scope,
        pace=(sent if "pace" in changes else stored).pace,
        muted=set(stored.muted) ^ switched,
    )


def _require_valid(scope: str, pace: int) -> None:
    if scope not in Scope.values or pace not in Pace.values:
        raise Invalid("bad_choice", "Choose what to be told about, and how often.")


def choose(person: Person, *, scope: str, pace: int, muted: set[int]) -> None:
    _require_valid(scope, pace)
    choices = {"scope": scope, "pace": pace, "muted": sorted(muted)}
    with transaction.atomic():
        before = Preference.objects.filter(person=person).values_list("pace", flat=True).first() or Pace.SOON
        Preference.objects.update_or_create(person=person, defaults=choices)
        if pace < before:
            gathering = Delivery.objects.filter(destination__person=person, attempts=0, due_at__isnull=False)
            gathering.update(due_at=clock.now() + GATHER)
