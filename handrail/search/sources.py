"""Searches projects on their own shelves, and reads as few of them as it can."""

import heapq
from collections import defaultdict
from dataclasses import dataclass, field

from handoffs.models import Project
from handrail.search import index, latest
from handrail.search.dating import Hit, dated
from handrail.search.subjects import Subject
from handrail.search.words import Query

_FEW_SOURCES = 12  # so few are quicker to search one by one
# A round takes this many times as many matches of a source as the last one, and as many sources if hits are lacking.
_GROWTH = 2
_FIRST_ROUND = 2  # sources for each hit that is wanted


@dataclass(eq=False, slots=True)
class Source:
    """One kind of object in one project, and how far it has been read. Its keys are in order of time."""

    project: Project
    subject: Subject
    shelves: list[int]  # those that are still to be searched, newest first
    keys: list[int] = field(default_factory=list)  # of the matches so far, newest first
    dated: int = 0  # how many of the keys have had their row's time looked up
    hits: list[Hit] = field(default_factory=list)


def search(query: Query, wanted: dict[Subject, list[Project]], most: int) -> list[list[Hit]]:
    """Return lists of matches, each newest first, which between them hold the `most` newest."""
    if not (projects := {project.id: project for some in wanted.values() for project in some}):
        return []
    shelves = index.shelves(projects)
    sources = [
        Source(project, subject, on)
        for subject, some in wanted.items()
        for project in some
        if (on := shelves.get((project.id, subject.code)))
    ]
    if len(sources) > _FEW_SOURCES:
        _read_in_rounds(query, sources, latest.by_project(projects.values()), most)
    else:
        _search_all_shelves(query, sources, most)
        _date(dict.fromkeys(sources, most))
    return [source.hits for source in sources if source.hits]


def _read_in_rounds(query: Query, sources: list[Source], newest: dict[int, latest.Latest], most: int) -> None:
    """Read the sources with the most recent work first, and stop when no other can have one of the newest matches.

    What a source has left is no newer than its last hit or, before it has one, than its project's latest work.
    """
    present = (source for source in sources if source.project.id in newest)
    limits = {source: at for source in present if (at := newest[source.project.id].of(source.subject))}
    width, times = _FIRST_ROUND * most, list[str]()
    while limits:
        chosen = sorted(limits, key=limits.__getitem__, reverse=True)[:width]
        _search_next_shelves(query, [source for source in chosen if source.dated == len(source.keys)], most)
        # When few sources match, each may have to supply many hits.
        matching = [source for source in chosen if source.dated < len(source.keys)]
        share = most // max(len(matching), 1) + 1
        new = _date({source: max(share, _GROWTH * source.dated) for source in matching})
        times = heapq.nlargest(most, [*times, *(hit.at for hit in new)])
        for source in chosen:
            if source.dated == len(source.keys) and (source.dated >= most or not source.shelves):
                del limits[source]
            elif source.hits:
                limits[source] = source.hits[-1].at
        if len(times) == most:
            limits = {source: limit for source, limit in limits.items() if limit >= times[-1]}
        else:
            width *= _GROWTH


def _search_next_shelves(query: Query, sources: list[Source], most: int) -> None:
    """Search one more shelf of each source, in one statement. If only a few have several left, finish those."""
    if len(long := [source for source in sources if len(source.shelves) > 1]) <= _FEW_SOURCES:
        _search_all_shelves(query, long, most)
    if rest := [source for source in sources if source.shelves]:
        found = index.find_on_each(query.terms, [source.shelves.pop(0) for source in rest], most)
        for source, keys in zip(rest, found, strict=True):
            source.keys += keys[: most - len(source.keys)]


def _search_all_shelves(query: Query, sources: list[Source], most: int) -> None:
    for source in sources:
        source.keys += index.find(query.terms, source.shelves, most - len(source.keys))
        source.shelves = []


def _date(wanted: dict[Source, int]) -> list[Hit]:
    """Turn this many more keys of each source into hits, and return those."""
    matches: dict[Subject, list[tuple[Project, int]]] = defaultdict(list)
    for source, count in wanted.items():
        for key in source.keys[source.dated : source.dated + count]:
            matches[source.subject].append((source.project, key))
            source.dated += 1
    sources = {(source.subject, source.project.id): source for source in wanted}
    new = [hit for subject, some in matches.items() for hit in dated(subject, some)]
    for hit in new:
        sources[hit.subject, hit.project.id].hits.append(hit)
    return new
