"""Uploading pictures and files for artifacts, and downloading those that were handed over."""

import hashlib
import mimetypes
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from handrail_client.artifacts import Place
from handrail_client.connection import Connection, request
from handrail_client.errors import ArtifactMismatch
from handrail_client.flows import Flow
from handrail_client.records import Json

MAX_FILE_BYTES = 10 * 1024 * 1024
_ANSWER_WITHIN = 60.0


@dataclass(frozen=True)
class File:
    """An uploaded file. An artifact names it with `{"file": ref}`."""

    id: str
    ref: str
    url: str
    name: str
    type: str
    size: int
    sha256: str
    raw: Json = field(repr=False)

    @classmethod
    def read(cls, raw: Json) -> "File":
        return cls(**{name: raw[name] for name in ("id", "ref", "url", "name", "type", "size", "sha256")}, raw=raw)


def upload(self: Connection, source: Place | bytes, *, name: str = "", type: str = "") -> Flow[File]:
    """Upload bytes, or the file at a path, of up to 10 MB. It is deleted after a day unless a handoff names it."""
    if isinstance(source, bytes | bytearray | memoryview):
        data = bytes(source)
    else:
        name = name or Path(source).name
        with Path(source).open("rb") as stream:
            data = stream.read(MAX_FILE_BYTES + 1)  # One byte over is enough for the server to refuse it.
    media_type = type or mimetypes.guess_type(name)[0] or "application/octet-stream"
    answer = yield from request(
        self, "POST", "/files", data, params={"name": name}, content_type=media_type, answer_within=_ANSWER_WITHIN
    )
    file = File.read(answer)
    if file.sha256 != hashlib.sha256(data).hexdigest():
        raise ArtifactMismatch([f"{file.name} was changed on its way to Handrail."])
    return file


def attach(self: Connection, /, source: Place | bytes, *, path: str = "", type: str = "", **details: str) -> Flow[Json]:
    """Upload a file, and return an item for `artifacts` that names it. `path` is by default the file's name."""
    # An artifact's `type` may be a plain word, such as `chart`.
    file = yield from upload(self, source, name=path, type=type if "/" in type else "")
    typed = {"type": type} if type else {}
    return {"path": path or file.name, **typed, **details, "file": file.ref, "sha256": file.sha256}


def download(self: Connection, file: File | Mapping[str, Any] | str) -> Flow[bytes]:
    """Return the bytes of an artifact, a `File` or a ref. Raise `ArtifactMismatch` if their checksum is wrong."""
    item = file.raw if isinstance(file, File) else {"file": file} if isinstance(file, str) else file
    reference = str(item.get("file") or item.get("ref") or item.get("url") or "")
    # Only the id is used. Another agent chose the address, and the key must go to no other server.
    if not (found := re.search(r"\bhrf_\w+", reference, re.ASCII)):
        raise ValueError(f"{item.get('path') or reference!r} does not name a file that was uploaded to Handrail.")
    response = yield from request(self, "GET", f"/files/{found[0]}", answer_within=_ANSWER_WITHIN, is_download=True)
    data: bytes = response.content
    wanted = item.get("sha256") or response.headers.get("ETag", "").removeprefix("W/").strip('"')
    if hashlib.sha256(data).hexdigest() != wanted.lower().removeprefix("sha256:"):
        what = "does not have the SHA-256 that it came with" if wanted else "came with no SHA-256 to check"
        raise ArtifactMismatch([f"{item.get('path') or item.get('name') or reference} {what}."])
    return data
