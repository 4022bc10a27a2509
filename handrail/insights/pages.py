"""The Insights page, and the list of handoffs behind each of its figures."""

from datetime import UTC, datetime, timedelta
from typing import Any

from django.core.exceptions import ValidationError
from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import render
from django.urls import reverse

from handoffs import clock
from handoffs.db.compiled_queries import IsAmong, Param
from handoffs.db.joined_rows import JoinedQuery
from handoffs.errors import NotFound
from handoffs.models import Handoff
from handoffs.text import shorten
from handrail.insights import drawing, habits, omissions, routes, waits, window
from handrail.insights.figures import Figure, Figures, bars
from handrail.insights.window import PERIODS, Window
from handrail.web.auth import PageRequest, page
from handrail.web.forms import Form, NumberField, PresenceField, StringField

PAGE_LENGTH = 50
MOST_ROWS = 100
_EPOCH, _TICK = datetime(1970, 1, 1, tzinfo=UTC), timedelta(microseconds=1)
_LISTED = JoinedQuery(
    lambda: Handoff.objects.filter(IsAmong("seq", "seqs"), project=Param("project")).order_by("-seq"),
    *("seq", "number", "kind", "sender", "receiver", "headline", "occurred_at", "task__ref"),
    *("status", "observed", "paused_by", "held_by", "outcome", "task__signoff_id"),
)
_SECTIONS = {
    "routes": routes.routes_in,
    "waits": waits.waits_in,
    "missing": omissions.missing_in,
    "dropped": omissions.dropped_in,
    "habits": habits.habits_in,
}


class WindowForm(Form):
    """`at` (microseconds since 1970) and `upto` (a sequence number) make a link show the figures as they were."""

    period = StringField()
    at = NumberField()
    upto = NumberField()
    more = PresenceField()

    def clean_period(self) -> str:
        period = self.cleaned_data["period"] or "30d"
        if period not in PERIODS:
            message = f"There is no period “{shorten(period)}”. Use one of: {', '.join(PERIODS)}."
            raise ValidationError(message, "unknown_period")
        return str(period)


@page("GET")
def insights(request: PageRequest, slug: str) -> HttpResponse:
    seen, figures = _window(request, slug), Figures()
    found: dict[str, Any] = {name: section(seen, figures) for name, section in _SECTIONS.items()}
    pinned = f"{seen.query}&at={(seen.now - _EPOCH) // _TICK}&upto={seen.last_seq}"
    context = {
        "behind": f"{reverse('insight_handoffs', args=[slug])}?{pinned}&figure=",
        "everything": _everything(seen, figures),
        "map": drawing.draw(found["routes"]),
        "habit_bars": bars([(habit.label, habit.figure) for habit in found["habits"].found]),
        "least_approvals": habits.LEAST_APPROVALS,
        "most_rows": MOST_ROWS,
        "first_rows": f":{MOST_ROWS}",
    }
    return render(request, "insights/page.html", found | context | _about(seen))


@page("GET")
def handoffs(request: PageRequest, slug: str) -> HttpResponse:
    seen, figures = _window(request, slug), Figures()
    figure = _everything(seen, figures)
    key = request.GET.get("figure", figure.key)
    waited = waits.waits_in(seen, figures).seconds
    sections = (section for name, section in _SECTIONS.items() if name != "waits")
    while (found := figures.find(key)) is None:
        if (section := next(sections, None)) is None:
            raise NotFound("That number no longer counts any handoff. Open Insights again for today's figures.")
        section(seen, figures)
    listing = Paginator(sorted(found.seqs, reverse=True), PAGE_LENGTH).get_page(request.GET.get("page"))
    shown = _LISTED.all(project=seen.project, seqs=list(listing))
    rows = [(each, waits.in_words(waited[each.seq]) if each.seq in waited else "") for each in shown]
    return render(request, "insights/handoffs.html", {"figure": found, "listing": listing, "rows": rows} | _about(seen))


def _everything(seen: Window, figures: Figures) -> Figure:
    figure = figures.of("all", title="All handoffs")
    figure.seqs = list(seen.seqs)
    return figure


def _window(request: PageRequest, slug: str) -> Window:
    project, now = request.current_user.enter(slug), clock.now()
    query = WindowForm(request.GET).cleaned()
    period, at, upto = query["period"], query["at"], query["upto"]
    moment = min(now, _EPOCH + at * _TICK) if at else now
    return Window(project, period, moment, upto or project.last_seq, counts_more=query["more"])


def _about(seen: Window) -> dict[str, Any]:
    return {
        "window": seen,
        "periods": {name: label for name, (label, _) in PERIODS.items()},
        "period_in_words": "at any time" if seen.period == "all" else f"in the last {PERIODS[seen.period][0]}",
        "most_if_asked": window.MOST_IF_ASKED,
    }
