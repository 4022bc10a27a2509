"""Stores, reads and deletes uploaded files."""

import hashlib
import json
from collections.abc import Iterator
from datetime import timedelta
from typing import Any

from django.db.models import QuerySet

from handoffs import clock
from handoffs.actors import SYSTEM, Actor
from handoffs.checks.uploads import Upload
from handoffs.db.masking import keyed
from handoffs.db.transaction import UnitOfWork, project_transaction
from handoffs.digests import digest
from handoffs.document import Document
from handoffs.errors import Conflict, NotFound
from handoffs.models import File, FileChunk, FileUse, Handoff, Project, Task
from handoffs.obligations import NamedFile
from handoffs.parsing import file_refs
from handoffs.projects.roles import require_contributor

KEPT_UNNAMED = timedelta(hours=24)
_CHUNK_BYTES = 64 * 1024
_BATCH = 16
_DESCRIPTION = ("name", "type", "size", "sha256", "width", "height")


def store(project: Project, upload: Upload, *, by: Actor) -> tuple[File, bool]:
    """Store a file. Return it, and whether it is new.

    The same bytes, name and type are the same file, so an agent that repeats its steps sends the same handoff again.
    """
    with project_transaction(project.pk) as log:
        require_contributor(log.project, by, "upload a file")
        same = {"sha256": upload.sha256, "name": upload.name, "type": upload.type}
        same["sent_digest"] = keyed(log.project, upload.sent_sha256)
        expires_at, data = log.now + KEPT_UNNAMED, upload.data
        for earlier in log.project.files.filter(**same):
            log.project.files.filter(pk=earlier.pk, expires_at__isnull=False).update(expires_at=expires_at)
            return earlier, False
        file = File(id=file_refs.new_id(), project=log.project, expires_at=expires_at, **same)
        file.size, file.width, file.height = len(data), upload.width, upload.height
        # The event belongs to no task, so it can never be erased. It therefore holds neither name nor checksum.
        file.seq = log.append("file.uploaded", by, {"file": file.pk, "size": file.size, "seal": seal_of(file)}).seq
        file.save(force_insert=True)
        chunks = (
            FileChunk(file=file, position=position, data=data[start : start + _CHUNK_BYTES])
            for position, start in enumerate(range(0, len(data), _CHUNK_BYTES))
        )
        FileChunk.objects.bulk_create(chunks, batch_size=_BATCH)
        return file, True


def seal_of(file: Any) -> str:
    """Return the digest that the upload's event holds. The list of fields is part of the stored format."""
    return digest([file.id, *(getattr(file, name) for name in _DESCRIPTION)])


def read(project: Project, file_id: str) -> tuple[File, bytes]:
    """Return a file and its bytes. Bytes that no longer have the checksum that cards name are never given out."""
    file = project.files.filter(pk=file_id).first()
    data = b"".join(chunks_of(file_id)) if file else b""
    if file and hashlib.sha256(data).hexdigest() == file.sha256:
        return file, data
    if file and project.files.filter(pk=file_id).exists():  # It may have been deleted between the two reads.
        raise Conflict("file_changed", "This file was changed after it was uploaded. Run `handrail verify`.")
    raise NotFound("There is no file with this id in this project. It may have been deleted.")


def chunks_of(file_id: str) -> Iterator[bytes]:
    chunks = FileChunk.objects.filter(file_id=file_id).order_by("position")
    return map(bytes, chunks.values_list("data", flat=True))


def named_in(project: Project, document: Document) -> dict[str, NamedFile]:
    """Describe the project's files that the document names, by their refs. This makes no query if it names none."""
    ids = {file_refs.id_in(artifact.file) for artifact in document.artifacts if artifact.file}
    if not ids:
        return {}
    rows = project.files.filter(pk__in=ids).order_by("seq").values("id", "sent_digest", *_DESCRIPTION)
    given = {artifact.sha256.lower().removeprefix("sha256:") for artifact in document.artifacts if artifact.file}
    sent = {keyed(project, sha256): sha256 for sha256 in given}
    return {
        file_refs.ref_of(row["id"]): NamedFile.model_validate({**row, "sent_sha256": sent.get(row["sent_digest"], "")})
        for row in rows
    }


def masked_among(project: Project, value: Any) -> list[str]:
    """Return the refs of the masked files that a JSON value names anywhere."""
    ids = file_refs.ids_in(json.dumps(value))[:500]
    masked = project.files.filter(pk__in=ids).exclude(sent_digest="").values_list("pk", flat=True) if ids else ()
    return [file_refs.ref_of(file_id) for file_id in masked]


def keep_for(handoff: Handoff) -> None:
    """Keep the files that a new handoff names, for as long as its task has content."""
    if ids := [file.id for file in handoff.obligations.files.values()]:
        FileUse.objects.bulk_create((FileUse(task=handoff.task, file_id=id) for id in ids), ignore_conflicts=True)
        File.objects.filter(pk__in=ids).update(expires_at=None)


def erase_for(task: Task, *, by: Actor, log: UnitOfWork) -> None:
    """Delete the task's files, except those that another task names too."""
    own = list(task.file_uses.values_list("file_id", flat=True))
    task.file_uses.all().delete()
    for file_id in own:
        if not FileUse.objects.filter(file_id=file_id).exists():
            delete(file_id, "erased", by=by, log=log)


def run_due() -> bool:
    """Delete some of the uploads that no handoff has named in time. Return whether there were any."""
    due = list(_expired().filter(project__archived_at=None).values_list("project_id", "id")[:_BATCH])
    for project_id, file_id in due:
        with project_transaction(project_id, even_if_archived=True) as log:
            if not log.project.archived_at and _expired().filter(pk=file_id).exists():
                delete(file_id, "unused", by=SYSTEM, log=log)
    return bool(due)


def _expired() -> QuerySet[File]:
    return File.objects.filter(expires_at__lte=clock.now())


def delete(file_id: str, cause: str, *, by: Actor, log: UnitOfWork) -> None:
    File.objects.filter(pk=file_id).delete()
    log.append("file.deleted", by, {"file": file_id, "cause": cause})
