"""Parses a contract from YAML or JSON, and reports every mistake with its location."""

import re
from typing import Any

from handoffs.contracts import schemas
from handoffs.contracts.spec import Contract
from handoffs.credentials import remove_credentials
from handoffs.document import Kind
from handoffs.errors import Invalid
from handoffs.parsing import scalars
from handoffs.parsing.formats import read_value
from handoffs.parsing.scalars import choice
from handoffs.parsing.strict import Mistakes, Path, number
from handoffs.parsing.values import plain

MAX_LENGTH = 100_000
MAX_FIELDS = 200


def read_contract(text: str, *, name: str = "", default_name: str = "", mistakes: Mistakes | None = None) -> Contract:
    """Parse a contract.

    `name` is the name that it is being saved under, which the text may repeat but not contradict. A caller that needs
    the path of each mistake passes an empty `mistakes`.
    """
    if len(text) > MAX_LENGTH:
        raise Invalid("invalid_contract", f"A contract can be at most {MAX_LENGTH:,} characters long.")
    mistakes = mistakes or Mistakes()
    if found := remove_credentials(text)[1]:
        mistakes.add((), f"holds {found[0].kind}. Take it out: every agent can read contracts.")
    data = _read(read_value(text.encode()), mistakes)
    name = name.strip().lower()
    data["name"] = data.get("name", name or default_name).lower()
    if not re.fullmatch(r"[a-z0-9][a-z0-9_.-]{0,79}", data["name"]) or data["name"] in ("replay", "new"):
        mistakes.add(("name",), "must be up to 80 letters, digits, dots, - and _, and not `new` or `replay`.")
    elif name and data["name"] != name:
        mistakes.add(("name",), f"is {data['name']}, but it is being saved as {name}.")
    route = data.setdefault("applies_to", {})
    if (kind := data.pop("kind", "")) and route.setdefault("kind", kind) != kind:
        mistakes.add(("kind",), "disagrees with `applies_to.kind`.")
    if route.get("tool") and route.get("kind") != Kind.ACTION:
        mistakes.add(("applies_to", "tool"), "needs `kind: action` beside it.")
    for field, spec in data.get("fields", {}).items():
        if "in" in spec and route.get("kind") != Kind.ACTION:
            mistakes.add(("fields", field, "in"), "needs `kind: action`, since only an action has arguments.")
    if len(data.get("fields", {})) > MAX_FIELDS:
        mistakes.add(("fields",), f"has more than {MAX_FIELDS} fields.")
    mistakes.refuse_if_any("invalid_contract", "contract", text)
    return Contract.model_validate(data)


def _read(value: Any, mistakes: Mistakes) -> dict[str, Any]:
    text, names = mistakes.value(scalars.prose), mistakes.each(mistakes.value(scalars.name))
    kind = mistakes.value(choice({kind.value: () for kind in Kind}))
    field_type = mistakes.value(choice({"fact": (), "constraint": (), "decision": ()}))

    def schema(value: Any, path: Path) -> Any:
        found = schemas.resolve_scalars(value)
        for place, complaint in schemas.mistakes_in(found):
            mistakes.add((*path, *place), complaint)
        return found

    spec = mistakes.record(
        {
            "type": field_type,
            "required": mistakes.value(scalars.boolean),
            "schema": schema,
            "description": text,
            "probe": text,
            "in": mistakes.value(choice({"arguments": ()})),
        }
    )

    def field(value: Any, path: Path) -> Any:
        return {"type": field_type(value, path) or "fact"} if isinstance(plain(value), str) else spec(value, path)

    contract = mistakes.record(
        {
            "name": text,
            "description": text,
            "kind": kind,
            "applies_to": mistakes.record({"from": names, "to": names, "tool": names, "kind": kind}),
            "fields": mistakes.named(field),
            "required_artifacts": names,
            "expected_outputs": names,
            "thresholds": mistakes.named(mistakes.value(number)),
            "readback": mistakes.value(choice({"required": ("true", "yes"), "optional": ("false", "no")})),
        }
    )
    return dict(contract(value, ()))
