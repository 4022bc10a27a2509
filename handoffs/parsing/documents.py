"""The handoff document's keys, aliases and shorthands."""

import hashlib
import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from handoffs.document import Document, Kind
from handoffs.errors import Unreadable
from handoffs.parsing import file_refs, keys, scalars
from handoffs.parsing.context import read_run
from handoffs.parsing.detection.outlines import ROUTING
from handoffs.parsing.detection.sniffing import find_handoff
from handoffs.parsing.formats import Format, declared_format
from handoffs.parsing.lines import with_line
from handoffs.parsing.scalars import choice, fold_key, mapping, moment, name, prose, text, wrong
from handoffs.parsing.shapes import Shape, is_grouped, list_of, statement, statements
from handoffs.parsing.text import read_text, storable
from handoffs.parsing.values import as_written, plain, within_limits
from handoffs.text import fold

_texts = list_of(statement)
_UNDECIDED = re.compile(
    r"open|pending|propos|reject|defer|undecided|unresolved|tentative|supersed|needed|disput|^not?[\W_]|^to[\W_]", re.I
)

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
    main_spellings=("filepath", "filename"),
    complete=file_refs.with_file,
)
QUESTION = Shape({"question": prose, "resolver": name}, main="question", main_spellings=keys.TEXT_KEYS)
DOCUMENT = Shape(
    {
        "kind": choice({kind.value: () for kind in Kind}),
        "task_ref": scalars.task_ref,
        **dict.fromkeys(("from", "to", "phase", "tool", "operation_key", "previous", "run_id"), name),
        **dict.fromkeys(("goal", "reason", "summary", "allowed_next_action", "return_when"), prose),
        **dict.fromkeys(("acceptance", "constraints"), _texts),
        **dict.fromkeys(("decisions", "completed", "attempted", "planned", "awaiting_approval"), statements),
        "arguments": scalars.anything,
        "checks": list_of(CHECK),
        "verified": list_of(replace(CHECK, defaults={"result": "passed"})),
        "unknown": list_of(CHECK),
        "open_questions": list_of(QUESTION),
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
    value, misfits = _without_misfits(value)
    data = DOCUMENT(value, "")
    loose = {key: item for key, item in data.get("fields", {}).items() if key in value} | misfits
    if misfits:
        data["fields"] = misfits | data.get("fields", {})
    data["checks"] = [*data.get("checks", []), *data.pop("verified", []), *data.pop("unknown", [])]
    if run_id := data.pop("run_id", ""):
        run = data.setdefault("run", {})
        if run.setdefault("id", run_id) != run_id:
            raise wrong("run", "and `run_id` are one field, and disagree. Send one.")
    _fill_in(data, given or {})
    data.setdefault("kind", default_kind)
    # An action's other keys are about its tool, and say nothing of the state of the work.
    if loose and data["kind"] != Kind.ACTION:
        keys.copy_known_keys(data, loose)
    if "checksum" in data:
        data["sent_artifacts_digest"] = _artifacts_digest(value)
    return Document.model_validate(data)


def _without_misfits(value: dict[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
    """Set apart the keys that have a field's name but plainly mean something else, as `"task": 2` does."""
    plain_keys = {key: fold_key(key) for key in value}
    names = {key: DOCUMENT.names.get(plain_key) for key, plain_key in plain_keys.items()}
    actions = [key for key, field in names.items() if field == "allowed_next_action" and value[key]]
    taken = {fold_key(key) for own, field in names.items() if field == "fields" for key in _keys_of(value[own])}
    fitting, misfits = dict(value), {}
    for key, item in value.items():
        if plain_keys[key] in taken:
            continue
        if plain_keys[key] == "task":
            is_misfit = isinstance(plain(item), int | float | dict) or any(value[other] != item for other in actions)
        elif names[key] == "decisions" and is_grouped(item) and any(map(_is_undecided, item)):
            fitting[key] = {group: items for group, items in item.items() if not _is_undecided(group)}
            misfits[key] = as_written({group: items for group, items in item.items() if _is_undecided(group)})
            continue
        elif names[key] == "artifacts":
            is_misfit = is_grouped(item) and any(item.values())
        elif names[key] == "state":
            is_misfit = isinstance(item, str) and bool(item)
        else:
            is_misfit = names[key] == "summary" and isinstance(item, dict)
        if is_misfit and item is not None:
            misfits[key] = as_written(fitting.pop(key))
    return fitting, misfits


def _keys_of(value: Any) -> list[str]:
    return list(value) if isinstance(value, dict) else []


def _is_undecided(group: str) -> bool:
    return bool(_UNDECIDED.search(group))


def _fill_in(data: dict[str, Any], given: Mapping[str, str]) -> None:
    for key in filter(given.__contains__, ROUTING):
        beside: str = DOCUMENT.readers[key](storable(given[key]), key)
        if beside and fold(data.setdefault(key, beside)) != fold(beside):
            raise wrong(key, f"is “{data[key]}” in the handoff, but “{beside}” was given with it. Send only one.")


def _artifacts_digest(value: dict[str, Any]) -> str:
    """Return the RFC 8785 digest of the artifacts, or "" if that form cannot hold them, as with integers past 2^53."""
    import rfc8785

    sent: Any = next((item for key, item in value.items() if fold_key(key) == "artifacts" and item is not None), [])
    try:
        return hashlib.sha256(rfc8785.dumps(plain(sent))).hexdigest()
    except rfc8785.CanonicalizationError:
        return ""
