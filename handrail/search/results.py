"""Turns a search query into results: the objects that it names exactly, and those that match its words."""

import heapq
import re
from collections import defaultdict
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property
from itertools import islice
from typing import Any, NamedTuple
from uuid import UUID

from django.db.models import Prefetch, QuerySet
from django.urls import reverse

from handoffs.db.id_lists import id_list
from handoffs.db.masking import marks_of
from handoffs.models import Handoff, Project, Task
from handoffs.text import fold, shorten
from handrail.search import index
from handrail.search.snippets import Snippet, snippets_of
from handrail.search.subjects import COMMENT, DECISION, HANDOFF, MEMORY, QUESTION, TASK, Subject
from handrail.search.words import Query, read_query
from handrail.web.links import path_of

_TITLES = {TASK: "goal", HANDOFF: "headline", DECISION: "wording", QUESTION: "title"}
_FEW_SOURCES = 12  # so few are quicker to search one by one


@dataclass
class Result:
    subject: Subject
    thing: Any
    project: Project
    snippets: list[Snippet] = field(default_factory=list)

    @cached_property
    def path(self) -> str:
        slug, thing = self.project.slug, self.thing
        if self.subject is COMMENT:
            return f"{path_of(thing.task, self.project)}?event={thing.seq}#event-{thing.seq}"
        if self.subject is MEMORY:
            return reverse("memory_key", args=[slug, thing.namespace, thing.key])
        return path_of(thing, self.project)

    @cached_property
    def title(self) -> str:
        """The result's title, or an empty string if the first snippet already shows it."""
        if self.subject not in _TITLES:
            return ""
        title = shorten(getattr(self.thing, _TITLES[self.subject]), 160)
        shown = "".join(text for snippet in self.snippets[:1] for text, _ in snippet)
        return "" if shorten(shown, 160)[:60] == title[:60] else title

    @property
    def made_at(self) -> Any:
        return getattr(self.thing, self.subject.made_at)


class Source(NamedTuple):
    """One kind of object in one project. Its keys are in order of time."""

    project: Project
    subject: Subject


class Hit(NamedTuple):
    at: datetime
    project: Project
    subject: Subject
    key: int


def named_by(typed: str, projects: list[Project]) -> list[Result]:
    """Return the tasks and decisions with this ref, or the handoff with this id."""
    ref, by_id = fold(typed), {project.pk: project for project in projects}
    found = [(TASK, TASK.rows().filter(project__in=id_list(by_id), folded_ref=ref))]
    if number := re.fullmatch(r"d-([0-9]{1,9})", ref):
        found.append((DECISION, DECISION.rows().filter(project__in=id_list(by_id), number=int(number[1]))))
    if re.fullmatch(r"[0-9a-f]{8}(-?[0-9a-f]{4}){3}-?[0-9a-f]{12}", ref):
        found.append((HANDOFF, Handoff.objects.filter(project__in=id_list(by_id), pk=UUID(ref))))
    return [Result(subject, thing, by_id[thing.project_id]) for subject, things in found for thing in things]


def hits_for(query: Query, projects: list[Project], subjects: list[Subject], most: int) -> list[Hit]:
    """Return matches, newest first. A larger `most` never reorders earlier ones, so pages neither skip nor repeat."""
    shelves = index.shelves()
    sources = {
        Source(project, subject): on
        for subject in subjects[::-1]  # on a tie, a task counts as older than the handoff that created it
        for project in projects
        if (on := shelves.get((project.pk, subject.code)))
    }
    if len(sources) > _FEW_SOURCES:
        sources = _with_the_newest(query, sources, most)
    found = _hits({source: index.find(query.terms, on, most) for source, on in sources.items()})
    return list(islice(heapq.merge(*found.values(), key=lambda hit: hit.at, reverse=True), most))


def _with_the_newest(query: Query, sources: dict[Source, list[int]], most: int) -> dict[Source, list[int]]:
    """Leave out the sources that cannot have one of the newest matches, so that they need no queries of their own.

    Those are the ones with no match, and the ones whose newest match is older than that of `most` others.
    """
    left, unsearched, newest = dict(sources), list(sources), dict[Source, list[int]]()
    while len(unsearched) > _FEW_SOURCES:
        keys = index.newest_on_each(query.terms, [left[source][0] for source in unsearched])
        for source, key in zip(unsearched, keys, strict=True):
            if key is None:
                left[source] = left[source][1:]
            else:
                newest[source] = [key]
        unsearched = [source for source in unsearched if source not in newest and left[source]]
    # A source stays if its newest entry has no row any more, since the time of its next one is not known.
    found = _hits(newest)
    dated = sorted((each for each in sources if found.get(each)), key=lambda each: found[each][0].at, reverse=True)
    too_old = set(dated[most:])
    return {source: on for source, on in left.items() if on and source not in too_old}


def _hits(keys: dict[Source, list[int]]) -> dict[Source, list[Hit]]:
    """Return each source's hits for the keys that still have a row, newest first."""
    hits: dict[Source, list[Hit]] = {source: [] for source in keys}
    projects = {source.project.pk: source.project for source in keys}
    for subject, rows in _rows(keys):
        for key, project_id, at in sorted(rows.values_list(subject.key, "project_id", subject.made_at), reverse=True):
            hits[Source(projects[project_id], subject)].append(Hit(at, projects[project_id], subject, key))
    return hits


def _rows(keys: dict[Source, list[int]]) -> list[tuple[Subject, QuerySet[Any]]]:
    by_subject: dict[Subject, dict[int, list[int]]] = defaultdict(dict)
    for (project, subject), some in keys.items():
        if some:
            by_subject[subject][project.pk] = some
    return [(subject, subject.among_projects(some)) for subject, some in by_subject.items()]


def hits_or_masks(
    typed: str, query: Query, projects: list[Project], subjects: list[Subject], most: int
) -> tuple[Query, list[Hit]]:
    """If the words match nothing, look for what they were masked as. Return the query that matched, and its hits."""
    if hits := hits_for(query, projects, subjects, most):
        return query, hits
    for project in projects:
        for mark in marks_of(project, typed):
            if hits := hits_for(masked := read_query(mark), [project], subjects, most):
                return masked, hits
    return query, []


def results_of(hits: list[Hit], query: Query) -> list[Result]:
    things, keys = {}, defaultdict[Source, list[int]](list)
    for hit in hits:
        keys[Source(hit.project, hit.subject)].append(hit.key)
    for subject, rows in _rows(keys):
        has_task = subject in (HANDOFF, QUESTION, COMMENT)
        for thing in rows.prefetch_related(Prefetch("task", Task.objects.only("ref"))) if has_task else rows:
            things[thing.project_id, subject, getattr(thing, subject.key)] = thing
    results = []
    for _, project, subject, key in hits:
        thing = things.get((project.pk, subject, key))
        if thing and (snippets := snippets_of(subject.texts(*(getattr(thing, f) for f in subject.fields)), query)):
            results.append(Result(subject, thing, project, snippets))
    return results
