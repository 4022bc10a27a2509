"""The background job that counts each project's suggestions, so that the sidebar shows the count without a query."""

import time
from contextlib import suppress
from datetime import timedelta

from django.db import IntegrityError
from django.db.models import F, Q

from decisions.models import SuggestionCursor
from decisions.suggestions.offering import offer
from decisions.verdict_history import reading
from handoffs import clock
from handoffs.db.compiled_queries import CompiledQuery, Param
from handoffs.models import Event, Project

SHORTEST_REST = timedelta(seconds=10)
REST_FACTOR = 200  # A project rests this many times as long as its count took.
_BEARING = (*reading.TYPES, "policy.saved", "rule.resumed", "suggestion.dismissed", "task.erased")
_NEWER = CompiledQuery(
    lambda: (
        Event.objects.filter(project=Param("id"), type=Param("type"), seq__gt=Param("seq"))
        .order_by("seq")  # or PostgreSQL may scan the whole log for the first match
        .values_list("seq")[:1]
    )
)
_LONGEST_DUE = CompiledQuery(
    lambda: (
        Project.objects.filter(
            Q(suggestion_cursor=None)
            | Q(suggestion_cursor__seq__lt=F("last_seq"), suggestion_cursor__rests_until__lte=Param("now")),
            archived_at=None,
        )
        .order_by(F("suggestion_cursor__rests_until").asc(nulls_first=True), "pk")
        .values_list("pk")[:1]
    )
)


def run_due() -> bool:
    # One project in each run, because counting holds up this process's pages, and hundreds can be due together.
    for (project_id,) in _LONGEST_DUE.values(now=clock.now()):
        with suppress(IntegrityError):  # Another process made the cursor first.
            _count(Project.objects.select_related("suggestion_cursor").get(pk=project_id))
    return False


def _count(project: Project) -> None:
    now, started = clock.now(), time.monotonic()
    cursor = getattr(project, "suggestion_cursor", None) or SuggestionCursor.objects.create(
        project=project, rests_until=now
    )
    cursors = SuggestionCursor.objects.filter(project=project)
    # Only the process that moves the cursor does the work.
    if not cursors.filter(seq=cursor.seq).update(seq=project.last_seq, rests_until=now + SHORTEST_REST):
        return
    if any(_NEWER.values(id=project.pk, type=type, seq=cursor.seq) for type in _BEARING):
        offer(project)
        rest = timedelta(seconds=(time.monotonic() - started) * REST_FACTOR)
        cursors.update(rests_until=now + max(rest, SHORTEST_REST))
