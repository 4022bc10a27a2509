"""The first step for a received document, before any of it is stored: verify hashes, remove secrets, and mask."""

import hashlib
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from handoffs.credentials import Found, remove_credentials
from handoffs.document import Artifact, Document, Kind, fingerprint_of
from handoffs.errors import Problem
from handoffs.masking.masker import Masker
from handoffs.masks import Originals
from handoffs.obligations import Integrity, NamedFile
from handoffs.text import shorten


@dataclass(frozen=True)
class Screened:
    document: Document  # with no secret in it
    stored: dict[str, Any]  # the same, as JSON
    fingerprint: str
    removed: list[Found]
    checksum: Integrity
    hashes: list[Integrity]
    originals: Originals = field(default_factory=dict)  # what its masks stand for
    copied_masks: Sequence[str] = ()  # those that were sent in its arguments or its operation key
    masked_key: str = ""  # what is stored in place of an operation key that holds personal data

    def problems(self) -> Iterator[Problem]:
        if self.checksum == "wrong":
            yield Problem(
                "checksum_mismatch",
                "checksum",
                "`checksum` does not match `artifacts`: they changed after it was made. Send `sha256:` and the "
                "digest of `artifacts` as sent, in RFC 8785 form.",
            )
        for index, state in enumerate(self.hashes):
            if state == "wrong" and not self.document.artifacts[index].file:
                path = shorten(self.document.artifacts[index].path)
                message = f"The `sha256` of {path} is not the SHA-256 of its `content` in UTF-8. Hash it again."
                yield Problem("artifact_hash_mismatch", f"artifacts[{index}].sha256", message)
        if self.document.kind == Kind.ACTION:
            if self.copied_masks:
                yield Problem(
                    "mask_in_arguments",
                    "arguments",
                    f"The action holds {self.copied_masks[0]}, which is a mask and not the value that it hides. "
                    "Look the value up in the system that it came from, and send that.",
                )
            for found in self.removed:
                if re.match(r"arguments\b", found.place):
                    yield Problem(
                        "credential_in_arguments",
                        found.place,
                        f"`{found.place}` holds {found.kind}, which was not stored. Send the name of the "
                        "credential instead, and let the tool look it up.",
                    )


def screen(document: Document, masker: Masker | None = None) -> Screened:
    stored, removed = remove_credentials(document.as_json())
    clean = Document.model_validate(stored) if removed else document
    stored = clean.as_json() if removed else stored
    screened = Screened(
        document=clean,
        stored=stored,
        fingerprint=fingerprint_of(stored),
        removed=removed,
        checksum=_checksum(document),
        hashes=[_hash(artifact) for artifact in document.artifacts],
    )
    return _masked(screened, masker) if masker else screened


def _masked(plain: Screened, masker: Masker) -> Screened:
    stored = masker.document(plain.stored)
    if not masker.originals:
        return plain
    document, key = Document.model_validate(stored), plain.document.operation_key
    # Both digests are of the values as they were sent, so a request that quotes a mask differs from the real one.
    is_same = fingerprint_of(stored) == plain.fingerprint
    return replace(
        plain,
        document=document,
        stored=stored,
        fingerprint=plain.fingerprint if is_same else masker.keyed(plain.fingerprint),
        originals=masker.originals,
        copied_masks=masker.copied,
        masked_key="" if document.operation_key == key else masker.operation_key(key),
    )


def _checksum(document: Document) -> Integrity:
    claimed = re.fullmatch(r"sha256:\s*([0-9a-f]+)", document.checksum.lower())
    if not claimed or not document.sent_artifacts_digest:
        return "not_checked"
    return "matches" if claimed[1] == document.sent_artifacts_digest else "wrong"


def _hash(artifact: Artifact) -> Integrity:
    if artifact.file or not (artifact.sha256 and artifact.content):
        return "not_checked"
    return compare_hash(artifact, hashlib.sha256(artifact.content.encode()).hexdigest())


def compare_hash(artifact: Artifact, actual: str) -> Integrity:
    if not artifact.sha256:
        return "not_checked"
    return "matches" if artifact.sha256.lower().removeprefix("sha256:") == actual else "wrong"


def compare_file_hash(artifact: Artifact, file: NamedFile) -> Integrity:
    """An upload that was masked matches by the SHA-256 that it had before, too."""
    state = compare_hash(artifact, file.sha256)
    return compare_hash(artifact, file.sent_sha256) if state == "wrong" and file.sent_sha256 else state
