"""The filters of the audit log, read from the query string."""

import json
from datetime import UTC, date, datetime, time
from typing import Any

from django import forms
from django.db.models import QuerySet

from handoffs.db.lookups import find_task
from handoffs.models import Event, Project
from handoffs.text import shorten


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

    def events(self) -> QuerySet[Event]:
        """Return the matching events, up to the last one that existed when the project was loaded."""
        asked = self.cleaned_data
        # The task belongs to this project. Filtering by project too would make SQLite scan all of its events.
        rows = Event.objects.filter(task_id=asked["task"]) if asked["task"] else self.project.events.all()
        rows = rows.filter(seq__lte=self.project.last_seq)
        if "." in asked["type"]:
            rows = rows.filter(type=asked["type"])
        elif asked["type"]:
            rows = rows.filter(type__in=types_in(self.project).get(asked["type"], []))
        if asked["actor"]:
            rows = rows.filter(actor__icontains=f'"name":{json.dumps(asked["actor"], ensure_ascii=False)}')
        if asked["since"]:
            rows = rows.filter(at__gte=datetime.combine(asked["since"], time.min, UTC))
        if asked["until"]:
            rows = rows.filter(at__lte=datetime.combine(asked["until"], time.max, UTC))
        return rows.select_related("task")


def types_in(project: Project) -> dict[str, list[str]]:
    """List the project's event types by subject. This steps through the index, since DISTINCT reads every event."""
    found: dict[str, list[str]] = {}
    last: str | None = ""
    while last := project.events.filter(type__gt=last).order_by("type").values_list("type", flat=True).first():
        found.setdefault(last.partition(".")[0], []).append(last)
    return found
