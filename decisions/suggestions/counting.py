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
from handoffs.models import Project

SHORTEST_REST = timedelta(seconds=10)
REST_FACTOR = 200  # A project rests this many times as long as its count took.
MOST_AT_ONCE = 3  # Counting holds up this process's pages, and hundreds of projects can be due together.
_BEARING = (*reading.TYPES, "policy.saved", "rule.resumed", "suggestion.dismissed", "task.erased")


def run_due() -> bool:
    now = clock.now()
    is_behind = Q(suggestion_cursor__seq__lt=F("last_seq"), suggestion_cursor__rests_until__lte=now)
    due = Project.objects.filter(Q(suggestion_cursor=None) | is_behind, archived_at=None)
    longest_first = due.order_by(F("suggestion_cursor__rests_until").asc(nulls_first=True), "pk")
    for project in longest_first.select_related("suggestion_cursor")[:MOST_AT_ONCE]:
        with suppress(IntegrityError):  # Another process made the cursor first.
            _count(project)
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
    if any(project.events.filter(type=type, seq__gt=cursor.seq).exists() for type in _BEARING):
        offer(project)
        rest = timedelta(seconds=(time.monotonic() - started) * REST_FACTOR)
        cursors.update(rests_until=now + max(rest, SHORTEST_REST))
