"""Each person's choice of what they are sent, in which way, and when."""

from itertools import permutations
from typing import Any

from django.contrib import messages
from django.db import transaction
from django.http import HttpResponse
from django.shortcuts import redirect, render

from handoffs import clock
from handoffs.db.id_lists import id_list
from handoffs.errors import Conflict, Invalid
from handoffs.models import Person, Project, Role
from handrail.notifications import health
from handrail.notifications.gathering import GATHER
from handrail.notifications.models import Delivery, Destination, Kind, Pace, Preference, Scope
from handrail.notifications.people import choices, holding, quiet_hours
from handrail.notifications.people.ways import WAYS, in_order
from handrail.notifications.push import pages as push_pages
from handrail.web.auth import PageRequest, page
from handrail.web.errors.problems import status_of
from handrail.web.forms import Form, ListField, error_context
from handrail.web.forms.editing import EditForm


class PreferencesForm(Form):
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
        chosen, offered = choices.read(request.POST, chosen)
        unticked = {project.pk for project in shown if project.slug not in data["projects"]}
        chosen.muted = sorted(set(chosen.muted) - {project.pk for project in shown} | unticked)
        try:
            choices.require_valid(chosen, wants_quiet="is_quiet" in request.POST)
            words = choices.in_words(chosen)
            with transaction.atomic():
                Person.objects.select_for_update(no_key=True).get(pk=person.pk)
                stored = _preference_of(person)
                form = _edit_form(request, stored, projects)
                changed = set(form.changes({name: words[name] for name in offered} | _wanted(chosen, shown)))
                result = choices.merged(stored, chosen, changed)
                result.muted = sorted(set(stored.muted) ^ {each.pk for each in shown if _field_of(each) in changed})
                _save(stored, result)
        except (Invalid, Conflict) as refused:
            error = refused
        else:
            messages.success(request, "Your choices are saved.")
            return redirect("mail_preferences")
    context = error_context(error) | _ways(request, chosen) | _quiet_hours(request, chosen)
    ids = id_list(project.pk for project in projects)
    failing = Destination.objects.filter(person=person, project__in=ids, failures__gt=0).select_related("project")
    context |= {
        "chosen": chosen,
        "edit_form": form,
        "mail_projects": projects,
        "is_failing": any(mailbox in health.unreached_in(mailbox.project) for mailbox in failing),
    }
    return render(request, "notifications/preferences.html", context, status=status_of(error) if error else 200)


def choose(person: Person, *, scope: str, pace: int, muted: set[int]) -> None:
    """Set the person's choices about mail, and the projects that they leave out."""
    with transaction.atomic():
        stored = _preference_of(person)
        result = choices.merged(stored, Preference(scope=scope, pace=pace), {"scope", "pace"})
        result.muted = sorted(muted)
        choices.require_valid(result)
        _save(stored, result)


def _save(stored: Preference, result: Preference) -> None:
    result.save()
    if result.pace < stored.pace:
        mailboxes = Destination.objects.filter(person=result.person, kind=Kind.MAIL)
        gathering = Delivery.objects.filter(destination__in=mailboxes, attempts=0, due_at__isnull=False)
        gathering.update(due_at=clock.now() + GATHER)
    holding.release(result.person)


def _ways(request: PageRequest, chosen: Preference) -> dict[str, Any]:
    person = request.current_user.person
    ways = [way for way in WAYS.values() if way.transport.is_set_up()]
    theirs = [way for way in in_order(chosen) if way in ways]
    kinds = [way.kind for way in ways]
    return {
        "ways": [
            (way, choices.field_of(way), way.scope_in(chosen), bool(way.transport.reachable([person])))
            for way in theirs
        ],
        "orders": [
            (" ".join(way.kind for way in order), choices.order_in_words(order), order == theirs)
            for order in map(list, permutations(ways))
        ],
        "scopes": Scope.choices,
        "paces": Pace.choices,
        "mail_works": Kind.MAIL in kinds,
        **(push_pages.context_of(request) if Kind.PUSH in kinds else {}),
    }


def _quiet_hours(request: PageRequest, chosen: Preference) -> dict[str, Any]:
    """After a refusal, the fields hold what was typed."""
    typed = request.POST
    return {
        "is_quiet": "is_quiet" in typed or chosen.quiet_from is not None,
        "quiet_from": typed.get("quiet_from", f"{chosen.quiet_from:%H:%M}" if chosen.quiet_from else "22:00"),
        "quiet_until": typed.get("quiet_until", f"{chosen.quiet_until:%H:%M}" if chosen.quiet_until else "07:00"),
        "is_quiet_now": not typed and quiet_hours.end_of(chosen, clock.now()) is not None,
        "time_zones": quiet_hours.time_zones(),
    }


def _preference_of(person: Person) -> Preference:
    return Preference.objects.filter(person=person).first() or Preference(person=person)


def _field_of(project: Project) -> str:
    return f"project.{project.pk}"


def _wanted(preference: Preference, projects: list[Project]) -> dict[str, Any]:
    return {_field_of(project): project.pk not in preference.muted for project in projects}


def _edit_form(request: PageRequest, stored: Preference, projects: list[Project]) -> EditForm:
    labels = choices.labels() | {_field_of(project): project.name for project in projects}
    return EditForm(request, choices.in_words(stored) | _wanted(stored, projects), labels)
