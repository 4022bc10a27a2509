"""The report's page, its downloads, and the page of the weekly mail."""

from datetime import date, timedelta
from typing import Any

from django import forms
from django.conf import settings
from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import redirect, render

from handoffs import clock
from handoffs.db.snapshots import snapshot
from handoffs.models import Project, Role
from handrail.audit.filters import day_field
from handrail.audit.times import BEGINNING, END
from handrail.insights.waits import in_words
from handrail.reports import access, actions, exports, states, weekly
from handrail.reports.periods import Period
from handrail.reports.rules import PolicyVersions
from handrail.reports.states import STATES
from handrail.reports.times import VerdictTime, times_in
from handrail.web.auth import PageRequest, page
from handrail.web.errors.problems import status_of
from handrail.web.forms import FORM_ERRORS, Form, PresenceField, error_context

PAGE_LENGTH = 50
LONG_PAGE_LENGTH = 2_000  # for printing
_DAY = timedelta(days=1)


class ReportForm(Form):
    since = day_field("From")
    until = day_field("To")
    state = forms.ChoiceField(
        required=False,
        choices=[(name, name) for name in STATES],
        error_messages={"invalid_choice": f"There is no such state. Use one of: {', '.join(STATES)}."},
    )
    long = PresenceField()

    def clean(self) -> None:
        asked = self.cleaned_data
        if self.errors:
            return
        if any(day and not BEGINNING.year <= day.year < END.year for day in (asked["since"], asked["until"])):
            raise forms.ValidationError("Choose dates from 1970 to 2999.", "bad_period")
        asked["until"] = asked["until"] or clock.now().date()
        asked["since"] = asked["since"] or asked["until"] - 6 * _DAY
        if asked["since"] > asked["until"]:
            raise forms.ValidationError("The “From” date is after the “To” date.", "bad_period")


@page("GET")
def report(request: PageRequest, slug: str) -> HttpResponse:
    project, role = _enter(request, slug)
    context: dict[str, Any] = {
        "presets": _presets(clock.now().date()),
        "states": STATES,
        "is_manager": role.covers(access.MANAGER),
    }
    try:
        asked = ReportForm(request.GET).cleaned()
    except FORM_ERRORS as error:
        context |= {"asked": request.GET, **error_context(error)}
        return render(request, "reports/report.html", context, status=status_of(error))
    # One snapshot, so that the counts, the rows and the head of the log all describe the same moment.
    with snapshot():
        period = Period.of_days(Project.objects.get(pk=project.pk), asked["since"], asked["until"])
        context |= _actions(period, asked, request.GET.get("page"))
        if context["first"] <= 1:
            context |= _times(period, access.only_reviewer(request.current_user.actor, role))
    dates = {name: asked[name].isoformat() for name in ("since", "until")}
    context |= {"period": period, "asked": asked | dates, "now": clock.now()}
    return render(request, "reports/report.html", context)


@page("GET")
def actions_csv(request: PageRequest, slug: str) -> HttpResponse:
    project, _ = _enter(request, slug)
    asked = ReportForm(request.GET).cleaned()
    return exports.of_actions(Period.of_days(project, asked["since"], asked["until"]), asked["state"])


@page("GET")
def times_csv(request: PageRequest, slug: str) -> HttpResponse:
    project, role = _enter(request, slug)
    asked = ReportForm(request.GET).cleaned()
    period = Period.of_days(project, asked["since"], asked["until"])
    only = access.only_reviewer(request.current_user.actor, role)
    return exports.of_times(period, times_in(period, only_reviewer=only))


@page("GET", "POST")
def weekly_mail(request: PageRequest, slug: str) -> HttpResponse:
    (project, role), person, refusal = _enter(request, slug), request.current_user.person, None
    if request.method == "POST":
        is_wanted = "on" in request.POST
        try:
            (weekly.turn_on if is_wanted else weekly.turn_off)(project, person)
        except FORM_ERRORS as error:
            refusal = error
        else:
            messages.success(request, f"Your weekly mail about {project.name} is {'on' if is_wanted else 'off'}.")
            return redirect("insight_weekly_mail", slug)
    context = {
        "wish": project.weekly_mails.filter(person=person).first(),
        "is_manager": role.covers(access.MANAGER),
        "mail_works": settings.MAIL_IS_CONFIGURED,
        **error_context(refusal),
    }
    return render(request, "reports/weekly.html", context, status=status_of(refusal) if refusal else 200)


def _enter(request: PageRequest, slug: str) -> tuple[Project, Role]:
    project = request.current_user.enter(slug)
    return project, access.require_reader(project, request.current_user.actor)


def _actions(period: Period, asked: dict[str, Any], page_number: str | None) -> dict[str, Any]:
    counts, state = states.count(period), asked["state"]
    listed = counts.states[state] if state else counts.total
    listing = Paginator(range(listed), LONG_PAGE_LENGTH if asked["long"] else PAGE_LENGTH).get_page(page_number)
    first, last = listing.start_index(), listing.end_index()
    rows = actions.read(states.actions_in(period, state)[max(first - 1, 0) : last], PolicyVersions(period.project))
    return {
        "counts": counts,
        "listing": listing,
        "first": first,
        "last": last,
        "listed": listed,
        "state_label": STATES[state].label if state else "",
        "rows": [(row, STATES[row["state"]].label) for row in rows],
        "long_length": LONG_PAGE_LENGTH,
    }


def _times(period: Period, only_reviewer: str | None) -> dict[str, Any]:
    def worded(rows: list[VerdictTime]) -> list[tuple[str, int, str, str]]:
        return [
            (row["name"], row["verdicts"], in_words(row["median_seconds"]), in_words(row["p90_seconds"]))
            for row in rows
        ]

    times = times_in(period, only_reviewer=only_reviewer)
    overall = worded([times.overall])[0] if times.overall else None
    return {"times": {"overall": overall, "reviewers": worded(times.by_reviewer), "rules": worded(times.by_rule)}}


def _presets(today: date) -> list[tuple[str, str, str]]:
    monday, first = today - today.weekday() * _DAY, today.replace(day=1)
    periods = {
        "Last 7 days": (today - 6 * _DAY, today),
        "Last week": (monday - 7 * _DAY, monday - _DAY),
        "This month": (first, today),
        "Last month": ((first - _DAY).replace(day=1), first - _DAY),
    }
    return [(label, since.isoformat(), until.isoformat()) for label, (since, until) in periods.items()]
