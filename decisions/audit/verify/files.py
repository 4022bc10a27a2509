"""Compares each uploaded file, and its bytes, with the event that recorded it."""

import hashlib

from decisions.audit.verify.rows import Break, Row, Scope, comparing, read, unlogged
from handoffs.events import types_that_verify
from handoffs.models import File
from handoffs.projects import files

_COLUMNS = "id seq name type size sha256 width height"


def check(scope: Scope) -> None:
    project = Scope(scope.project_id)  # A file's events belong to no task.
    if scope.task_ids:
        for row in read(File.objects.filter(uses__task__in=scope.task_ids), _COLUMNS):
            _check_file(row, next(project.events(seq=row.seq, type="file.uploaded"), None))
        return
    uploads: dict[str, Row] = {}
    for event in project.events(type__in=types_that_verify("file")):
        if event.type == "file.uploaded":
            uploads[event.data["file"]] = Row(seq=event.seq, data={"seal": event.data["seal"]})
        else:
            uploads.pop(event.data["file"], None)
    for row in read(project.of(File).order_by("seq"), _COLUMNS):
        _check_file(row, uploads.pop(row.id, None))
    for file_id, event in uploads.items():
        raise Break(f"File {file_id} was deleted: event {event.seq} records it.")


def _check_file(row: Row, event: Row | None) -> None:
    subject = f"File {row.id}"
    if event is None:
        raise unlogged(subject)
    with comparing(subject) as same:
        same(event, description=((files.seal_of(row), row.seq), (event.data["seal"], event.seq)))
        found = hashlib.sha256()
        for chunk in files.chunks_of(row.id):
            found.update(chunk)
        same(event, content=(found.hexdigest(), row.sha256))
