"""Turns a search query into results: the objects that it names exactly, and those that match its words."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any
from uuid import UUID

from django.db.models import Prefetch
from django.urls import reverse

from handoffs.db.compiled_queries import CompiledQuery, IsAmong, Param
from handoffs.db.id_lists import id_list
from handoffs.db.masking import marks_of
from handoffs.models import Handoff, Project, Task
from handoffs.text import fold, shorten
from handrail.search.dating import Hit
from handrail.search.hits import hits_for
from handrail.search.snippets import Snippet, snippets_of
from handrail.search.subjects import COMMENT, DECISION, HANDOFF, MEMORY, QUESTION, TASK, Subject
from handrail.search.words import Query, read_query
from handrail.web.links import path_of

_WITH_REF = CompiledQuery(lambda: Task.objects.filter(IsAmong("project_id", "projects"), folded_ref=Param("ref")))
_TITLES = {TASK: "goal", HANDOFF: "headline", DECISION: "wording", QUESTION: "title"}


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


def named_by(typed: str, projects: list[Project]) -> list[Result]:
    """Return the tasks and decisions with this ref, or the handoff with this id."""
    ref, by_id = fold(typed), {project.id: project for project in projects}
    found: list[tuple[Subject, Iterable[Any]]] = [(TASK, _WITH_REF.all(projects=list(by_id), ref=ref))]
    if number := re.fullmatch(r"d-([0-9]{1,9})", ref):
        found.append((DECISION, DECISION.rows().filter(project__in=id_list(by_id), number=int(number[1]))))
    if re.fullmatch(r"[0-9a-f]{8}(-?[0-9a-f]{4}){3}-?[0-9a-f]{12}", ref):
        found.append((HANDOFF, Handoff.objects.filter(project__in=id_list(by_id), pk=UUID(ref))))
    return [Result(subject, thing, by_id[thing.project_id]) for subject, things in found for thing in things]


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
    things, keys = {}, defaultdict[Subject, dict[int, list[int]]](dict)
    for hit in hits:
        keys[hit.subject].setdefault(hit.project.pk, []).append(hit.key)
    for subject, some in keys.items():
        rows, has_task = subject.among_projects(some), subject in (HANDOFF, QUESTION, COMMENT)
        for thing in rows.prefetch_related(Prefetch("task", Task.objects.only("ref"))) if has_task else rows:
            things[thing.project_id, subject, getattr(thing, subject.key)] = thing
    results = []
    for _, project, subject, key in hits:
        thing = things.get((project.pk, subject, key))
        if thing and (snippets := snippets_of(subject.texts(*(getattr(thing, f) for f in subject.fields)), query)):
            results.append(Result(subject, thing, project, snippets))
    return results
