"""Parse, screen and check the items of a batch. That needs no lock, so it can go on while another batch is written."""

from collections.abc import Sequence
from typing import NamedTuple

from decisions.intake.screening import Prepared, prepare_screened, screen_as_sent
from decisions.lifecycle.checking import EarlyCheck, check_early
from handoffs.actors import Actor
from handoffs.checks.screening import Screened
from handoffs.document import Document
from handoffs.errors import Refused
from handoffs.models import ContractVersion, Project
from handoffs.parsing.documents import read_document
from handrail.api import submitting


class Item(NamedTuple):
    identity: object  # what it must share with the item in its place in a retry
    outcome: Prepared | Refused


def read_items(
    texts: Sequence[str], given: dict[str, str], project: Project, in_force: list[ContractVersion], by: Actor
) -> list[Item]:
    """This makes no query, unless the project masks. Taking all items through each stage in turn is faster."""
    documents = [_read(text, given) for text in texts]
    screened = [each if isinstance(each, Refused) else _screen(project, each, by) for each in documents]
    checks = [_check(each, in_force) for each in screened]
    prepared = [
        each if isinstance(each, Refused) else prepare_screened(each, check)
        for each, check in zip(screened, checks, strict=True)
    ]
    return list(map(Item, map(_identity, documents, screened), prepared))


def _read(text: str, given: dict[str, str]) -> Document | Refused:
    try:
        return read_document(text.encode(), content_type="application/json", given=given)
    except Refused as refusal:
        return refusal


def _screen(project: Project, document: Document, by: Actor) -> Screened | Refused:
    try:
        return screen_as_sent(project, document, by=by)
    except Refused as refusal:
        return refusal


def _check(screened: Screened | Refused, in_force: list[ContractVersion]) -> EarlyCheck | None:
    return None if isinstance(screened, Refused) or screened.document.observed else check_early(screened, in_force)


def _identity(document: Document | Refused, screened: Screened | Refused) -> object:
    if isinstance(document, Refused):
        return document.code
    return submitting.identity_of(document, None if isinstance(screened, Refused) else screened)
