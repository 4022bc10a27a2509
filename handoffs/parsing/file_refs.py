"""Recognises the references with which an artifact names an uploaded file.

An artifact's `file` and `url` may also hold anything else, such as a local path or another service's address. So ids
and refs have prefixes of their own, and only values with those prefixes are taken for references.
"""

import re
import secrets
from typing import Any

from handoffs.parsing.scalars import fold_key

_REF = "handrail-file:"
_REFERENCE = re.compile(rf"{_REF}(\S{{1,100}})|(?:https?://\S+/files/)?(hrf_\w{{1,96}})(?:[?#]\S*)?")


def new_id() -> str:
    return f"hrf_{secrets.token_hex(16)}"


def ref_of(file_id: str) -> str:
    return _REF + file_id


def id_in(value: object) -> str:
    """Return the id in a file's ref, address or id, or "" if the value is none of these."""
    found = _REFERENCE.fullmatch(value.strip()) if isinstance(value, str) else None
    return found[1] or found[2] if found else ""


def ids_in(text: str) -> list[str]:
    return list(dict.fromkeys(re.findall("hrf_[0-9a-f]{32}", text)))


def with_file(artifact: dict[str, Any]) -> dict[str, Any]:
    """Set a parsed artifact's `file` to the ref of the upload that it names, however it names it."""
    other = artifact.get("fields", {})
    key = next((key for key in other if fold_key(key) == "file"), "")
    given = other.get(key) if key else None
    file_id = id_in(given.get("ref") if isinstance(given, dict) else given)
    if file_id:
        del other[key]
    path = artifact.get("path", "")
    file_id = file_id or id_in(artifact.get("url")) or (id_in(path) if path.startswith(_REF) else "")
    if not file_id:
        return artifact
    # The answer to an upload has a `name` and no `path`, and can be sent as an artifact as it is.
    name = other.get("name")
    return {"path": name if name and isinstance(name, str) else ref_of(file_id), **artifact, "file": ref_of(file_id)}
