"""Generates a first draft of a contract from a handoff."""

import re
from typing import Any

from handoffs.document import Document, is_blank
from handoffs.parsing.scalars import fold_key
from handoffs.text import shorten, words

_WORTH_REQUIRING = ("goal", "acceptance", "sources", "constraints", "checks")


def draft_from(document: Document, *, dropped: list[str], missing: list[str]) -> str:
    """Return contract YAML that requires what this handoff had, what it lacked, and each constraint that it dropped."""
    import yaml

    said = document.as_json()
    facts = [*(name for name in _WORTH_REQUIRING if name in said), *document.fields, *missing]
    fields: dict[str, tuple[str, dict[str, str]]] = {fold_key(name): (name, {"type": "fact"}) for name in facts}
    if document.kind == "action" and isinstance(document.arguments, dict):
        given = (name for name, value in document.arguments.items() if fold_key(name) and not is_blank(value))
        fields |= {fold_key(name): (name, {"type": "fact", "in": "arguments"}) for name in given}
    for text in dropped:
        label, colon, _ = text.partition(":")
        name = label.strip() if colon and len(label) <= 40 else "_".join(words(text)[:4]) or "constraint"
        fields[fold_key(name)] = (name, {"type": "constraint", "description": f"As in “{shorten(text, 120)}”"})
    route = {
        "from": document.sender,
        "to": document.receiver,
        "tool": document.tool if document.kind == "action" else "",
    }
    title = f"{document.sender}-{route['tool'] or 'to-' + (document.receiver or 'any')}".lower()
    draft: dict[str, Any] = {
        "name": re.sub(r"[^a-z0-9]+", "-", title).strip("-")[:80],
        "applies_to": {"kind": document.kind.value, **{key: name for key, name in route.items() if name}},
        "fields": dict(fields.values()),
    }
    if document.artifacts:
        draft["required_artifacts"] = [re.split(r"[/\\]", item.path)[-1] for item in document.artifacts[:10]]
    return yaml.safe_dump(draft, sort_keys=False, allow_unicode=True, default_flow_style=None, width=100)
