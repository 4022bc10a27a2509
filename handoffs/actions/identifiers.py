"""Finds the arguments that say what an action is about, such as its order or its customer.

Stored actions are indexed by these (`ActionKey`). A change to what counts as one needs a migration that indexes them
again.
"""

import re
from dataclasses import dataclass, field
from enum import IntEnum
from typing import Any

from handoffs.actions.arguments import Argument, flatten
from handoffs.digests import digest
from handoffs.masks import EMAIL_MASK, has_masks, without_spelling
from handoffs.text import fold

MOST_IDENTIFIERS = 50


class Role(IntEnum):
    """How much it means that two requests share a value."""

    SETTING = 0  # An environment or a region. It identifies nothing, but the same deed elsewhere is no repeat.
    SCOPE = 1  # A repository or a tenant. It identifies nothing, but issue 7 of another one is another issue.
    PARTY = 2  # A customer, a service or a file, which many different requests have in common.
    RECORD = 3  # A ticket, a command or an id of an unknown kind.
    DEAL = 4  # An order or an invoice, for which a tool usually runs once.


_NOUNS = {
    Role.DEAL: "order invoice payment charge transaction txn intent booking reservation claim bill payout refund "
    "shipment rma po receipt expense transfer pnr",
    Role.RECORD: "ticket issue case incident pull pr subscription contract lead deal opportunity tracking",
    Role.PARTY: "customer client user username account member employee patient contact recipient payee beneficiary "
    "vendor supplier email to iban phone wallet service app application host hostname domain instance server table "
    "bucket package file filename filepath path url uri channel sku product deployment resource "
    "symbol flag",
    Role.SCOPE: "repo repository owner org organization organisation project workspace tenant store shop merchant",
    Role.SETTING: "environment env region zone stage cluster namespace database db directory cwd workdir",
}
_ROLES = {noun: role for role, nouns in _NOUNS.items() for noun in nouns.split()}
_COMMON_NOUNS = (
    "amount total price cost fee currency status state type kind category priority severity reason method mode format "
    "language locale country count quantity limit page line offset size version template model plan tier level date "
    "time at day month year from sender cc bcc author agent assignee operator approver by team group queue role label "
    "tag sort base timezone encoding algorithm subject title body text message content note comment description "
    "string"
)
_IDENTIFIES_NOTHING = frozenset(_COMMON_NOUNS.split())
_PLACEHOLDERS = frozenset(
    {"0", "-1", "-", ".", "/", "*", "n/a", "na", "none", "null", "unknown", "default", "all", "me"}
)
_STATUSES = "open|closed|done|resolved|solved|pending|active|inactive|cancell?ed|to.?do|in.progress|now|today"
CODE_NOUNS = frozenset({"command", "cmd", "argv", "script", "sql", "query", "statement"})
_FILE_NOUNS = frozenset({"file", "filename", "filepath", "path"})
_ADDRESS = re.compile(r"[^\s@<>,;]{1,64}@[^\s@<>,;]{1,200}\.\w{2,20}")
_LOOKS_LIKE_ID = re.compile(
    r"[A-Za-z]{1,8}[-_#]\d[\d-]{2,}|[a-z]{2,5}_(?=\w*\d)\w{8,}|[0-9a-f]{8}(-[0-9a-f]{4}){3}-\w{12}"
)


@dataclass(frozen=True)
class Identifier:
    name: str  # the same for `order`, `order_id` and `order.id`
    value: str  # normalized for comparison
    role: Role = field(compare=False)
    argument: Argument = field(compare=False)

    @property
    def identifies(self) -> bool:
        return self.role >= Role.PARTY


def is_code(argument: Argument) -> bool:
    return argument.noun in CODE_NOUNS and isinstance(argument.value, str) and not argument.is_id


def is_file(argument: Argument) -> bool:
    return argument.noun in _FILE_NOUNS and isinstance(argument.value, str)


def has_known_noun(argument: Argument) -> bool:
    """Whether its name says what it identifies. Any other id is taken for a record only by its looks."""
    return argument.noun in _ROLES


def role_of(argument: Argument) -> Role | None:
    noun, text = argument.noun, argument.text.strip()
    if isinstance(argument.value, bool) or argument.is_incidental or text.lower() in _PLACEHOLDERS:
        return None
    if is_code(argument):
        return None if argument.is_listed else Role.RECORD
    if len(text) > 300 or argument.label.startswith(("from ", "sender ", "reply ", "cc ", "bcc ")):
        return None
    if noun in _IDENTIFIES_NOTHING:
        # `message` is text, but `message_id` names one.
        return Role.RECORD if argument.is_id and noun in ("message", "comment", "note", "page") else None
    role = _ROLES.get(noun)
    if role and role >= Role.RECORD and not argument.is_id and not re.search(r"\d", text) and not has_masks(text):
        return None  # `order: "desc"`, `issue: "It arrived broken"`
    if noun == "to" and re.fullmatch(r"[\d.]{1,6}|\d{4}-\d\d-\d\d.*|" + _STATUSES, text.lower()) and not argument.is_id:
        return None  # the end of a range, or a new status
    if role is not None:
        return role
    if argument.label == "ref" and not re.search(r"\d", text):
        return None  # a branch, such as `main`
    if argument.is_id or _LOOKS_LIKE_ID.fullmatch(text):
        return Role.RECORD
    return Role.PARTY if _ADDRESS.fullmatch(text) or EMAIL_MASK.fullmatch(text) or argument.label == "name" else None


def _addresses_in(text: str) -> list[str]:
    return [*_ADDRESS.findall(text), *(mask[0] for mask in EMAIL_MASK.finditer(text))]


def identifiers_of(arguments: Any) -> list[Identifier]:
    """Return the identifiers without repeats, the most telling first."""
    found = []
    for argument in flatten(arguments):
        if (role := role_of(argument)) is None:
            continue
        text = argument.text.strip()
        text = text if is_code(argument) or is_file(argument) else without_spelling(text)
        if is_code(argument):
            found.append(Identifier("command", digest(text.split()), role, argument))
        elif is_file(argument):
            found.append(Identifier("file", text, role, argument))
        elif role == Role.PARTY and (addresses := _addresses_in(text)):
            found += [Identifier("address", fold(address), role, argument) for address in addresses]
        else:
            name = argument.noun if role == Role.DEAL or argument.noun in ("customer", "user") else argument.label
            found.append(Identifier(name.removesuffix("s"), fold(text).lstrip("#"), role, argument))
    return sorted(dict.fromkeys(found), key=lambda each: -each.role)[:MOST_IDENTIFIERS]


def conflicts(first: list[Identifier], second: list[Identifier]) -> list[Identifier]:
    """Return the identifiers in `second` whose name is in `first` too, but with no value in common."""
    differing = {each.name for each in first} - {each.name for each in set(first) & set(second)}
    return [each for each in second if each.name in differing]
