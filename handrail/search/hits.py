"""Finds the newest matches of a query among any number of projects, on whichever shelves are quicker to search."""

import heapq
from itertools import islice

from handoffs.models import Project
from handrail.search import combined, index, sources
from handrail.search.dating import Hit, dated
from handrail.search.subjects import HANDOFF, Subject
from handrail.search.words import Query

# The combined shelves hold other projects' matches too. Each try reads this many times as many matches as are wanted.
_TRIES = (1, 4, 16)


def hits_for(query: Query, projects: list[Project], subjects: list[Subject], most: int) -> list[Hit]:
    """Return matches, newest first. A larger `most` keeps the order of earlier ones, so pages neither skip nor repeat.

    The one exception is on PostgreSQL, where two projects can write at once. The combined shelves can then hold their
    entries in another order than their times give, and only a larger `most` may need the projects' own shelves.
    """
    copied, shelves = _worth_combining(projects)
    others = [project for project in projects if project.id not in copied]
    found, left = list[list[Hit]](), dict[Subject, list[Project]]()
    for subject in subjects:
        on = shelves.get((combined.PROJECT_ID, subject.code), [])
        hits = _on_combined_shelves(query, subject, on, copied, most) if copied else None
        found.append(hits or [])
        left[subject] = projects if hits is None else others
    found += sources.search(query, left, most)
    # On a tie, a task counts as older than the handoff that created it.
    return list(islice(heapq.merge(*found, key=lambda hit: (hit.at, subjects.index(hit.subject)), reverse=True), most))


def _worth_combining(projects: list[Project]) -> tuple[dict[int, Project], dict[tuple[int, int], list[int]]]:
    """Return the projects to search on the combined shelves, by id, and those shelves.

    There are none if the projects have fewer shelves of their own, because other projects have filled so many.
    """
    if len(projects) <= combined.FEW_PROJECTS:
        return {}, {}
    unfinished = set(combined.unfinished())
    copied = {project.id: project for project in projects if project.id not in unfinished}
    shelves = index.shelves([combined.PROJECT_ID])
    own = len(copied) + index.shelves_for(sum(project.last_seq for project in copied.values()))
    return (copied, shelves) if len(shelves.get((combined.PROJECT_ID, HANDOFF.code), ())) < own else ({}, {})


def _on_combined_shelves(
    query: Query, subject: Subject, on: list[int], projects: dict[int, Project], most: int
) -> list[Hit] | None:
    """Return the newest matches in these projects, or None if too many of the matches are in other projects."""
    for factor in _TRIES:
        keys = index.find(query.terms, on, most * factor) if on else []
        originals = combined.originals(subject, keys) if keys else []
        hits = dated(subject, [(projects[project_id], key) for project_id, key in originals if project_id in projects])
        if len(hits) >= most or len(keys) < most * factor:
            return hits
    return None
