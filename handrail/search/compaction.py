"""Keeps SQLite's search index in few segments, where there are many projects.

FTS5 looks a word up in every segment, and a search of all projects does that for each project. Left alone, an index has
about 20 segments, which makes such a search five times as slow as one segment does.
"""

import threading
import time

from django.db import connection

from handoffs.models import Project
from handrail.search import fts5_levels, index

FEW_PROJECTS = 12
FEW_SEGMENTS = 4
LOOK_EVERY = 10  # seconds
REST_FACTOR = 500  # A full merge rewrites the index, so the next waits this many times as long as it took.

_next_look = _next_full_merge = 0.0


def run_due(stopping: threading.Event) -> bool:
    """Always return False, because no request waits for it."""
    global _next_look, _next_full_merge
    started = time.monotonic()
    if connection.vendor != "sqlite" or started < _next_look:
        return False
    _next_look = started + LOOK_EVERY
    if fts5_levels.count_segments() <= FEW_SEGMENTS or Project.objects.count() <= FEW_PROJECTS:
        return False
    if started < _next_full_merge:
        index.merge_alike(stopping)
    else:
        index.sweep(stopping)
        _next_full_merge = started + (time.monotonic() - started) * REST_FACTOR
    return False
