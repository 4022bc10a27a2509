"""Writes the chosen items as one ZIP archive, with which a team can answer a person's request for their data."""

import json
import re
import zipfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import IO, Any

from django.core.serializers.json import DjangoJSONEncoder
from django.db.models import QuerySet

from decisions.models import Verdict
from handoffs import clock
from handoffs.models import File, Project, Readback, Task
from handoffs.projects import files
from handrail.audit.forgetting.finding import terms_for
from handrail.audit.forgetting.records import Reader
from handrail.audit.forgetting.state import Item, Kind, Search, counted
from handrail.connect.models import Refusal
from handrail.traces.models import Span, TraceCheck

_DECISION = (
    "number text rule options option status proposed_by proposed_at decided_by decided_at reason link end_reason"
)
_HANDOFF = "number kind sender receiver status created_at document problems flags outcome attempts"
_README = """\
This archive holds what mentioned a person in Handrail on {day}: {counts}.

Each project has a folder. Its index.json lists the items, the words that matched, and where word of each item was
sent. Each item is a JSON file beside it, and the uploaded files are in "files". Times are in UTC.

A task or a memory value is given whole, so it can also mention other people. Read it before you pass it on.
"""


def write(target: IO[bytes], chosen: Sequence[tuple[Project, Search, Sequence[Item]]]) -> None:
    counts = counted(item.kind for _, _, items in chosen for item in items)
    with zipfile.ZipFile(target, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("README.txt", _README.format(day=clock.now().date(), counts=counts))
        for project, search, items in chosen:
            _Folder(archive, project, search).write(items)


class _Folder:
    def __init__(self, archive: zipfile.ZipFile, project: Project, search: Search) -> None:
        self._archive, self._project, self._search = archive, project, search
        self._reader = Reader(terms_for(project, search.terms))
        self._files: dict[str, str] = {}  # the path of each file that has been written

    def write(self, items: Sequence[Item]) -> None:
        contents: dict[Kind, Callable[[Item], object]] = {
            "task": self._task,
            "memory": self._memory,
            "file": lambda item: self._uploads(self._project.files.filter(pk=item.id)),
            "decision": self._decision,
            "pause": lambda item: _rows(self._project.events.filter(seq=int(item.id)), "at actor data"),
            "trace": self._trace,
            "refusal": lambda item: _rows(Refusal.objects.filter(pk=int(item.id)), "last_at code detail"),
        }
        index = []
        for number, item in enumerate(items, 1):
            path = f"{number}-{item.kind}.json"
            self._json(path, contents[item.kind](item))
            mentions = [{"place": each.place, "text": "".join(each.excerpt)} for each in item.mentions]
            index.append(
                {"kind": item.kind, "name": item.name, "file": path, "mentions": mentions, "sent_to": item.sent_to}
            )
        elsewhere = [
            {"what": each.what, "text": "".join(each.mention.excerpt) if each.mention else "", "count": each.count}
            for each in self._search.remnants.values()
        ]
        self._json("index.json", {"terms": self._search.terms, "items": index, "other_mentions": elsewhere})

    def _json(self, path: str, value: object) -> None:
        text = json.dumps(value, cls=DjangoJSONEncoder, ensure_ascii=False, indent=2)
        self._archive.writestr(f"{self._project.slug}/{path}", text.encode(errors="replace"))

    def _task(self, item: Item) -> object:
        task = self._project.tasks.get(pk=item.id)
        return {
            **_rows(Task.objects.filter(pk=task.pk), "ref goal plan acceptance phases state owner created_at")[0],
            "handoffs": _rows(task.handoffs.order_by("number"), _HANDOFF),
            "cards": _rows(task.reviews.order_by("seq"), "id kind state title why detail edit opened_at closing"),
            "verdicts": _verdicts(review__task=task),
            "decisions": _rows(task.decisions.order_by("number"), _DECISION),
            "readbacks": _rows(Readback.objects.filter(handoff__task=task), "agent at reading results"),
            "events": _rows(task.events.order_by("seq"), "seq type at actor data"),
            "files": self._uploads(File.objects.filter(uses__task=task)),
        }

    def _memory(self, item: Item) -> object:
        """Give only the versions that mention the person. The others of a shared key may be about someone else."""
        namespace, _, key = item.name.partition("/")
        versions = self._project.memory.filter(namespace=namespace, key=key, seq__lte=int(item.version))
        mentioning = {version for (version,), _ in self._reader.matching(versions, "version")}
        rows = versions.order_by("version").values("namespace", "key", "version", "author", "at", "value")
        return [row for row in rows.iterator() if row["version"] in mentioning]

    def _decision(self, item: Item) -> object:
        decisions = self._project.decisions.filter(number=int(item.id.removeprefix("D-")))
        return {**_rows(decisions, _DECISION)[0], "verdicts": _verdicts(review__decision__in=decisions)}

    def _trace(self, item: Item) -> object:
        only = {"project": self._project, "trace_id": item.id}
        return {
            "spans": _rows(Span.objects.filter(**only).order_by("start"), "span_id arrived_at stored_facts lineage"),
            "checks": _rows(TraceCheck.objects.filter(**only), "last_at scope agents"),
        }

    def _uploads(self, rows: Iterable[File]) -> list[dict[str, Any]]:
        return list(self._written(rows))

    def _written(self, rows: Iterable[File]) -> Iterator[dict[str, Any]]:
        for file in rows:
            if file.pk not in self._files:
                name = re.sub(r"[/\\]", "_", file.name)
                self._files[file.pk] = f"files/{len(self._files) + 1}-{name}"
                self._archive.writestr(
                    f"{self._project.slug}/{self._files[file.pk]}", b"".join(files.chunks_of(file.pk))
                )
            yield {"name": file.name, "type": file.type, "size": file.size, "file": self._files[file.pk]}


def _verdicts(**only: object) -> list[dict[str, Any]]:
    return _rows(Verdict.objects.filter(**only), "review actor verdict reason detail at")


def _rows(rows: QuerySet[Any], names: str) -> list[dict[str, Any]]:
    return list(rows.values(*names.split()))
