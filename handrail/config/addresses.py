"""The environment variables that give the addresses of channels and webhooks, which the document never holds.

A variable's name follows from the destination's. If the document could name any variable, a change to it could make a
pipeline send its other secrets to the server.
"""

import re
import unicodedata
from collections.abc import Mapping

from handoffs.errors import Unreadable
from handoffs.parsing.formats import read_value
from handoffs.parsing.scalars import fold_key
from handrail.config.layout import DESTINATION_SECTIONS


def variable_for(kind: str, name: str) -> str:
    """Return an empty string if the name has no Latin letter or digit."""
    letters = "".join(each for each in unicodedata.normalize("NFKD", name) if not unicodedata.combining(each))
    words = re.findall("[A-Z0-9]+", letters.upper())
    return "_".join(["HANDRAIL", kind.upper(), *words]) if words else ""


def addresses_for(document: str, environment: Mapping[str, str]) -> dict[str, str]:
    """Return the variables that belong to this document's destinations. Its mistakes are left to its reader."""
    try:
        sections = read_value(document.encode())
    except Unreadable:
        return {}
    variables = []
    for kind, (section, _) in DESTINATION_SECTIONS.items():
        entries = _value_of(sections, section)
        for entry in entries if isinstance(entries, list) else [entries]:
            variables.append(variable_for(kind, str(_value_of(entry, "name") or "")))
    return {name: address for name in variables if (address := environment.get(name, "").strip())}


def _value_of(pairs: object, name: str) -> object:
    return next((pairs[key] for key in pairs if fold_key(key) == name), None) if isinstance(pairs, dict) else None
