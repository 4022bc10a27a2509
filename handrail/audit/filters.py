"""The filters of the audit log, read from the query string."""

import json
from datetime import UTC, date, datetime, time
from functools import cached_property
from heapq import nlargest
from typing import Any

from django import forms
from django.db.models import QuerySet

from handoffs.db.compiled_queries import CompiledQuery, Param
from handoffs.db.lookups import find_task
from handoffs.models import Event, Project
from handoffs.text import shorten
from handrail.audit.times import BEGINNING, END, seqs_between

MOST_CHECKED = 20_000  # No index finds an actor, so the page checks only this many events until it is asked for all.
_NEXT_TYPE = CompiledQuery(
    lambda: (
        Event.objects.filter(project=Param("project"), type__gt=Param("after")).order_by("type").values_list("type")[:1]
    )
)


def day_field(label: str) -> forms.DateField:
    message = f"Write the “{label}” date as year-month-day, such as 2026-03-31."
    return forms.DateField(required=False, input_formats=["%Y-%m-%d"], error_messages={"invalid": message})


class Filters(forms.Form):
    type = forms.CharField(required=False)  # `handoff.approved`, or `handoff` for all of that subject
    actor = forms.CharField(required=False)
    task = forms.CharField(required=False)
    since = day_field("From")
    until = day_field("To")

    def __init__(self, project: Project, data: Any) -> None:
        super().__init__(data)
        self.project = project

    def clean_task(self) -> int | None:
        ref = self.cleaned_data["task"]
        task = find_task(self.project, ref)
        if ref and task is None:
            raise forms.ValidationError(f"There is no task {shorten(ref)} in this project.")
        return task.pk if task else None

    def clean(self) -> None:
        if (self.cleaned_data.get("since") or date.min) > (self.cleaned_data.get("until") or date.max):
            raise forms.ValidationError("The “From” date is after the “To” date.")

    @property
    def mistakes(self) -> list[str]:
        return [str(message) for messages in self.errors.values() for message in messages]

    def events(self, last: int | None = None) -> QuerySet[Event]:
        """Return the matching events, up to `last`, or else the last that existed when the project was loaded."""
        asked = self.cleaned_data
        # The task belongs to this project. Filtering by project too would make SQLite scan all of its events.
        rows = Event.objects.filter(task_id=asked["task"]) if asked["task"] else self.project.events.all()
        rows = rows.filter(seq__lte=self.project.last_seq if last is None else last)
        if asked["type"]:
            rows = rows.filter(type__in=self._types_asked)
        if asked["actor"]:
            rows = rows.filter(actor__icontains=f'"name":{json.dumps(asked["actor"], ensure_ascii=False)}')
        if asked["since"] or asked["until"]:
            rows = rows.filter(at__range=self._span)
        return rows.select_related("task")

    def newest(self, most: int, *, before: int | None, everything: bool) -> tuple[list[Event], bool]:
        """Return the newest matches, and whether older events were left unchecked, as they are unless `everything`."""
        asked, first, last = self.cleaned_data, 1, self.project.last_seq
        if not asked["task"] and (asked["since"] or asked["until"]):
            first, last = seqs_between(self.project, *self._span)
        last = min(last, before - 1) if before else last
        is_cut = bool(asked["actor"]) and not (asked["task"] or everything) and last - first >= MOST_CHECKED
        rows = self.events(last).filter(seq__gte=last - MOST_CHECKED + 1 if is_cut else first).order_by("-seq")
        if not asked["task"] and len(self._types_asked) > 1:
            # The index orders the events of one type. For several, the database would read them all, or the whole log.
            seqs = rows.values_list("seq", flat=True)
            of_each = (seq for name in self._types_asked for seq in seqs.filter(type=name)[:most])
            rows = self.project.events.filter(seq__in=nlargest(most, of_each)).select_related("task").order_by("-seq")
        found = list(rows[:most])
        return found, is_cut and len(found) < most

    @cached_property
    def types(self) -> dict[str, list[str]]:
        return types_in(self.project)

    @property
    def _types_asked(self) -> list[str]:
        name = self.cleaned_data["type"]
        return [name] if "." in name else self.types.get(name, []) if name else []

    @property
    def _span(self) -> tuple[datetime, datetime]:
        since, until = self.cleaned_data["since"] or BEGINNING.date(), self.cleaned_data["until"] or END.date()
        return datetime.combine(since, time.min, UTC), datetime.combine(until, time.max, UTC)


def types_in(project: Project) -> dict[str, list[str]]:
    """List the project's event types by subject. This steps through the index, since DISTINCT reads every event."""
    found: dict[str, list[str]] = {}
    last = ""
    while following := _NEXT_TYPE.values(project=project, after=last):
        [(last,)] = following
        found.setdefault(last.partition(".")[0], []).append(last)
    return found
