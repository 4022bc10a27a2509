"""Reads what a project masks, which is stored as `Project.masking`."""

from typing import Any, NoReturn

from handoffs.errors import Invalid
from handoffs.parsing.scalars import fold_key
from handoffs.text import HIDDEN, listed, shorten

KINDS = ("email", "phone", "card", "bank")
MOST_FIELDS, MOST_REGIONS, _LONGEST_FIELD = 100, 10, 200
_LISTS = ("kinds", "fields", "phone_regions")


def read_masking(value: Any) -> dict[str, list[str]]:
    """Return the stored form: those of `kinds`, `fields` and `phone_regions` that are not empty."""
    given = {} if value is None else value
    if not isinstance(given, dict):
        _refuse("", "must be an object, such as {kinds: [email, phone], fields: [customer.name]}.")
    for name, items in given.items():
        if name not in _LISTS:
            _refuse("", f"has no part “{shorten(str(name))}”. Its parts are {listed(list(_LISTS))}.")
        if not (items is None or (isinstance(items, list) and all(isinstance(item, str) for item in items))):
            _refuse(name, "must be a list of texts.")
    kinds, fields, regions = ([item.strip() for item in given.get(name) or ()] for name in _LISTS)
    read = (_kinds(kinds), _fields(fields), _regions(regions))
    return {name: items for name, items in zip(_LISTS, read, strict=True) if items}


def steps_of(field: str) -> tuple[str, ...]:
    return tuple(fold_key(step) for step in field.split("."))


def _kinds(given: list[str]) -> list[str]:
    for kind in given:
        if kind.lower() not in KINDS:
            _refuse("kinds", f"has “{shorten(kind)}”, which is not one of {listed(list(KINDS))}.")
    return [kind for kind in KINDS if kind in map(str.lower, given)]


def _fields(given: list[str]) -> list[str]:
    if len(given) > MOST_FIELDS:
        _refuse("fields", f"can name at most {MOST_FIELDS} fields, and names {len(given):,}.")
    for field in given:
        is_pattern = set(field) & set("*?[]{},\n")
        if len(field) > _LONGEST_FIELD or is_pattern or HIDDEN.search(field) or not all(steps_of(field)):
            advice = "Write a name or a dotted path, such as `address` or `customer.name`, with no wildcard."
            _refuse("fields", f"has “{shorten(field)}”, which is not the name of a field. {advice}")
    return list({steps_of(field): field for field in given}.values())


def _regions(given: list[str]) -> list[str]:
    if not given:
        return []
    from phonenumbers import SUPPORTED_REGIONS

    if len(given) > MOST_REGIONS:
        _refuse("phone_regions", f"can name at most {MOST_REGIONS} countries, and names {len(given):,}.")
    for region in given:
        if region.upper() not in SUPPORTED_REGIONS:
            message = f"has “{shorten(region)}”, which is not a country's two-letter code, such as GB or DE."
            _refuse("phone_regions", message)
    return list(dict.fromkeys(region.upper() for region in given))


def _refuse(part: str, complaint: str) -> NoReturn:
    field = f"masking.{part}".rstrip(".")
    raise Invalid("bad_masking", f"`{field}` {complaint}", field=field)
