"""Searches a project for the mentions of one person, a short step at a time. It takes no lock and writes nothing."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

from django.db.models import Model

from decisions.audit.erase.decisions import erased_refs
from decisions.models import Review
from handoffs.db.masking import marks_of
from handoffs.digests import digest
from handoffs.events.wording import readable_name
from handoffs.models import Event, Person, Project, Task
from handoffs.projects import files
from handrail.audit.forgetting import deliveries, describing, records
from handrail.audit.forgetting.file_texts import texts_of
from handrail.audit.forgetting.records import Path, Reader
from handrail.audit.forgetting.state import Item, Kind, Mention, Remnant, Search
from handrail.audit.forgetting.terms import Terms
from handrail.connect.models import Refusal
from handrail.traces.models import Span, TraceCheck

TASKS_IN_A_STEP, ROWS_IN_A_STEP = 100, 500
_MENTIONS_SHOWN = 3
_EVENTS_IN_A_TASK = 10  # roughly, for the progress bar

STAYS_IN_A_TASK = "A task keeps its ref, the names of its agents and people, and the reason for erasing it."
_ACCOUNT = "An account can be deactivated, but its name stays in the audit log."
_LOGGED = "The audit log keeps who changed a project’s settings, and how."
_SETTING = "It is part of the project’s set-up. Change it there."


def terms_for(project: Project, typed: Iterable[str]) -> Terms:
    """Return the terms, and with them what stands for each where the project has masked it."""
    terms = Terms(typed)
    for term in terms.typed:
        for mark in marks_of(project, term):
            terms.add(mark)
    return terms


def start(project: Project, typed: Iterable[str], *, most: int | None = None) -> Search:
    total = project.tasks.count() * _EVENTS_IN_A_TASK + project.last_seq
    return Search(terms=Terms(typed).typed, most=most, total=max(1, total))


class Finder:
    def __init__(self, project: Project, search: Search) -> None:
        self._project, self._search = project, search
        self._reader = Reader(terms_for(project, search.terms))
        others = [partial(self._rows, model, lookup) for model, lookup in records.other_tables().items()]
        sent = [partial(self._deliveries, model) for model in deliveries.TABLES]
        # Each takes its last cursor, and returns the next one, or an empty string when it has finished.
        self._phases: list[Callable[[str], str]] = [self._tasks, self._events, *others, *sent]

    def step(self) -> None:
        search = self._search
        if search.phase < len(self._phases):
            search.cursor = self._phases[search.phase](search.cursor)
            search.phase += not search.cursor
            for name in self._reader.accounts_met:
                search.remnants.setdefault(f"account {name}", Remnant(what=f"The account {name}", why=_ACCOUNT))
        else:
            describing.describe(self._project, search)
            search.is_finished = True

    def _tasks(self, cursor: str) -> str:
        tasks = self._project.tasks.filter(pk__gt=int(cursor or 0)).order_by("pk")
        ids = list(tasks.values_list("pk", flat=True)[:TASKS_IN_A_STEP])
        for model, lookup in records.task_tables().items() if ids else ():
            rows = model._default_manager.filter(**{f"{lookup}__in": ids})
            for (task_id,), mentions in self._reader.matching(rows, lookup):
                self._in_task(task_id, mentions.values())
        self._search.done += len(ids) * _EVENTS_IN_A_TASK
        return str(ids[-1]) if len(ids) == TASKS_IN_A_STEP else ""

    def _in_task(self, task_id: int, mentions: Iterable[Mention]) -> None:
        if f"task {task_id}" not in self._search.items:
            erased = Task.objects.filter(pk=task_id).exclude(erased_at=None)
            if ref := erased.values_list("ref", flat=True).first():
                remnant = Remnant(what=f"The erased task {ref}", why=STAYS_IN_A_TASK, mention=next(iter(mentions)))
                self._search.remnants.setdefault(f"task {task_id}", remnant)
                return
        self._add("task", task_id, mentions)

    def _events(self, cursor: str) -> str:
        """Read some events, and the memory values and files that they recorded."""
        after, project = int(cursor or 0), self._project
        window = {"seq__gt": after, "seq__lte": after + ROWS_IN_A_STEP}
        for values, mentions in self._reader.matching(
            project.events.filter(**window), "task_id", "seq", "type", "review_id"
        ):
            if values[0]:
                self._in_task(values[0], mentions.values())
            else:
                self._in_project_event(*values[1:], mentions=mentions)
        # A plain `is_latest` filter would not use the index.
        versions = project.memory.filter(is_latest__in=[True, False], **window)
        for (namespace, key, seq), mentions in self._reader.matching(versions, "namespace", "key", "seq"):
            content = [mention for mention in mentions.values() if not mention.stays]
            if content and (item := self._add("memory", digest([namespace, key]), content)):
                item.name, item.version = f"{namespace}/{key}", str(max(seq, int(item.version or 0)))
        for file_id, name in list(project.files.filter(**window).values_list("pk", "name")):
            self._in_file(file_id, name)
        last = Project.objects.values_list("last_seq", flat=True).get(pk=project.pk)
        self._search.done += min(ROWS_IN_A_STEP, last - after)
        return str(after + ROWS_IN_A_STEP) if last > after + ROWS_IN_A_STEP else ""

    def _in_project_event(self, seq: int, type: str, review_id: Any, *, mentions: dict[Path, Mention]) -> None:
        """A project-wide decision is found here too, since its events hold all of its words and its card's."""
        if type == "memory.written":
            mentions = {path: each for path, each in mentions.items() if path[1:] not in (("namespace",), ("key",))}
        elif type == "pause.set" and (reason := mentions.pop(("data", "reason"), None)):
            self._add("pause", seq, [reason])
        elif type.startswith(("decision.", "review.", "verdict.")):
            content = [mention for mention in mentions.values() if not mention.stays]
            if content and (ref := self._decision_of(seq, review_id)) not in erased_refs(self._project):
                self._add("decision", ref, content)
                mentions = {path: mention for path, mention in mentions.items() if mention.stays}
        if mentions:
            what = f"Event {seq} of the audit log ({readable_name(type).lower()})"
            self._keep(f"event {type}", what, _LOGGED, next(iter(mentions.values())))

    def _decision_of(self, seq: int, review_id: Any) -> str:
        if review_id:
            return f"D-{Review.objects.values_list('decision__number', flat=True).get(pk=review_id)}"
        return str(Event.objects.get(project=self._project, seq=seq).data["ref"])

    def _in_file(self, file_id: str, name: str) -> None:
        texts, is_whole = texts_of(b"".join(files.chunks_of(file_id)))
        excerpts = {
            "file: name": self._reader.terms.excerpt(name),
            "file: content": next(filter(None, map(self._reader.terms.excerpt, texts)), None),
        }
        if mentions := [Mention(place=place, excerpt=found) for place, found in excerpts.items() if found]:
            if item := self._add("file", file_id, mentions):
                item.name = name
        elif not is_whole:
            self._search.unread_files += 1

    def _rows(self, model: type[Model], lookup: str, cursor: str) -> str:
        ids, cursor = _next_ids(model, cursor)
        rows = model._default_manager.filter(pk__in=ids, **{lookup: self._project.pk})
        key = {Span: "trace_id", TraceCheck: "trace_id", Person: "username"}.get(model, "pk")
        for (name,), mentions in self._reader.matching(rows, key):
            noun, first = records.noun_of(model), next(iter(mentions.values()))
            if model in (Span, TraceCheck, Refusal):
                self._add("refusal" if model is Refusal else "trace", name, mentions.values())
            elif model is Person:
                self._search.remnants[f"account {name}"] = Remnant(
                    what=f"The account {name}", why=_ACCOUNT, mention=first
                )
            elif model is Project:
                for (column, *_), mention in mentions.items():
                    what = "The policy" if column.startswith("policy") else f"The project’s {column.replace('_', ' ')}"
                    self._search.remnants.setdefault(what, Remnant(what=what, why=_SETTING, mention=mention))
            else:
                self._keep(noun, f"{'An' if noun[0] in 'aeiou' else 'A'} {noun}", _SETTING, first)
        return cursor

    def _deliveries(self, model: type[Model], cursor: str) -> str:
        if not self._search.items:
            return ""
        ids, cursor = _next_ids(model, cursor)
        for key, destination in deliveries.TABLES[model](self._project, ids):
            if item := self._search.items.get(key):
                item.sent_to[destination] = item.sent_to.get(destination, 0) + 1
        return cursor

    def _add(self, kind: Kind, id: object, mentions: Iterable[Mention]) -> Item | None:
        search, key = self._search, f"{kind} {id}"
        if key not in search.items and search.most is not None and len(search.items) >= search.most:
            search.has_more = True
            return None
        item = search.items.setdefault(key, Item(kind=kind, id=str(id)))
        for mention in mentions:
            # Many columns repeat a document's words. One mention that will stay is always kept, to warn of it.
            alike = [each for each in item.mentions if each.stays == mention.stays]
            is_new = all(each.excerpt.nearby != mention.excerpt.nearby for each in alike)
            if is_new and len(alike) < (1 if mention.stays else _MENTIONS_SHOWN):
                item.mentions.append(mention)
        return item

    def _keep(self, key: str, what: str, why: str, mention: Mention) -> None:
        self._search.remnants.setdefault(key, Remnant(what=what, why=why, mention=mention, count=0)).count += 1


def _next_ids(model: type[Model], cursor: str) -> tuple[list[Any], str]:
    """Page through the whole table by its primary key, since not every table has an index by project."""
    rows = model._default_manager.filter(**{"pk__gt": cursor} if cursor else {}).order_by("pk")
    ids = list(rows.values_list("pk", flat=True)[:ROWS_IN_A_STEP])
    return ids, str(ids[-1]) if len(ids) == ROWS_IN_A_STEP else ""
