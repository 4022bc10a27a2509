"""The handoff document's keys, aliases and shorthands."""

import hashlib
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from handoffs.document import Document, Kind
from handoffs.errors import Unreadable
from handoffs.parsing import file_refs, scalars
from handoffs.parsing.context import read_run
from handoffs.parsing.formats import Format, declared_format
from handoffs.parsing.lines import with_line
from handoffs.parsing.outlines import ROUTING
from handoffs.parsing.scalars import choice, mapping, moment, name, prose, squash, text, wrong
from handoffs.parsing.shapes import Shape, list_of, statement
from handoffs.parsing.sniffing import find_handoff
from handoffs.parsing.text import read_text, storable
from handoffs.parsing.values import plain, within_limits
from handoffs.text import fold

_texts = list_of(statement)

CHECK = Shape(
    {
        "claim": prose,
        "result": choice(
            {
                "passed": ("pass", "true"),
                "failed": ("fail", "false"),
                "not_performed": ("not_checked", "unchecked", "unknown", "skipped", "not_run"),
            }
        ),
        "detail": prose,
        "source": text,
        "version": text,
        "checked_at": moment,
    },
    # Without these aliases the keys would be ignored, and a failed check under `verified` would read as passed.
    aliases=dict.fromkeys(("status", "outcome", "passed"), "result"),
    main="claim",
    defaults={"result": "not_performed"},
)
SOURCE = Shape(
    {
        "ref": text,
        "version": text,
        "proves": prose,
        "access": choice({"ok": (), "denied": (), "missing": (), "unchecked": ()}),
    },
    aliases={"url": "ref", "path": "ref", "status": "access"},
    main="ref",
    defaults={"access": "unchecked"},
)
ARTIFACT = Shape(
    {"path": text, "type": text, "summary": prose, "sha256": text, "content": scalars.verbatim, "url": text},
    main="path",
    complete=file_refs.with_file,
)
DOCUMENT = Shape(
    {
        "kind": choice({kind.value: () for kind in Kind}),
        "task_ref": scalars.task_ref,
        **dict.fromkeys(("from", "to", "phase", "tool", "operation_key", "previous", "run_id"), name),
        **dict.fromkeys(("goal", "reason", "summary", "allowed_next_action", "return_when"), prose),
        **dict.fromkeys(("acceptance", "constraints", "decisions"), _texts),
        **dict.fromkeys(("completed", "attempted", "planned", "awaiting_approval"), _texts),
        "arguments": scalars.anything,
        "checks": list_of(CHECK),
        "verified": list_of(replace(CHECK, defaults={"result": "passed"})),
        "unknown": list_of(CHECK),
        "open_questions": list_of(Shape({"question": prose, "resolver": name}, main="question")),
        "sources": list_of(SOURCE),
        "artifacts": list_of(ARTIFACT),
        "observations": list_of(Shape({"finding": prose, "confidence": scalars.confidence}, main="finding")),
        "quality": mapping,
        "state": scalars.record,
        "checksum": text,
        "run": read_run,
        "observed": scalars.boolean,
        "occurred_at": moment,
        "text": scalars.page,
    },
    aliases={
        "task_id": "task_ref",
        **dict.fromkeys(("from_agent", "sender"), "from"),
        **dict.fromkeys(("to_agent", "receiver"), "to"),
        "message": "summary",
        **dict.fromkeys(("next_task", "next_action", "next_step", "task"), "allowed_next_action"),
        "acceptance_criteria": "acceptance",
        "decision": "decisions",
        "completed_steps": "completed",
        "questions": "open_questions",
    },
)


def read_document(
    raw: bytes, *, content_type: str = "", filename: str = "", given: Mapping[str, str] | None = None
) -> Document:
    """Parse JSON, YAML or a Markdown note.

    `given` has any `kind`, `task_ref`, `from` and `to` sent outside the body.
    """
    whole = read_text(raw, content_type=content_type)
    passage = find_handoff(whole, declared_format(content_type, filename), DOCUMENT.names)
    if passage.format is Format.MARKDOWN:
        from handoffs.parsing.notes import read_note

        return document_from(within_limits(read_note(storable(whole))), given=given, default_kind=Kind.NOTE)
    value = passage.parse()
    try:
        return document_from(value, given=given)
    except Unreadable as error:
        raise with_line(error, passage.text) from None


def document_from(
    value: Any, *, given: Mapping[str, str] | None = None, default_kind: Kind = Kind.TRANSFER
) -> Document:
    """Build a `Document` from a parsed value that has already passed `within_limits`."""
    if not isinstance(value, dict):
        raise Unreadable("not_an_object", 'A handoff is one object, such as {"to": "drafter", "goal": "…"}.')
    data = DOCUMENT(value, "")
    data["checks"] = [*data.get("checks", []), *data.pop("verified", []), *data.pop("unknown", [])]
    if run_id := data.pop("run_id", ""):
        run = data.setdefault("run", {})
        if run.setdefault("id", run_id) != run_id:
            raise wrong("run", "and `run_id` are one field, and disagree. Send one.")
    _fill_in(data, given or {})
    data.setdefault("kind", default_kind)
    if "checksum" in data:
        data["sent_artifacts_digest"] = _artifacts_digest(value)
    return Document.model_validate(data)


def _fill_in(data: dict[str, Any], given: Mapping[str, str]) -> None:
    for key in ROUTING:
        beside: str = DOCUMENT.readers[key](storable(given.get(key, "")), key)
        if beside and fold(data.setdefault(key, beside)) != fold(beside):
            raise wrong(key, f"is “{data[key]}” in the handoff, but “{beside}” was given with it. Send only one.")


def _artifacts_digest(value: dict[str, Any]) -> str:
    """Return the RFC 8785 digest of the artifacts, or "" if that form cannot hold them, as with integers past 2^53."""
    import rfc8785

    sent: Any = next((item for key, item in value.items() if squash(key) == "artifacts" and item is not None), [])
    try:
        return hashlib.sha256(rfc8785.dumps(plain(sent))).hexdigest()
    except rfc8785.CanonicalizationError:
        return ""
