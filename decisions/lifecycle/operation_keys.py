"""Find the actions that share an `operation_key`, including those whose task was erased."""

from django.db.models import QuerySet

from handoffs.db.masking import any_masker
from handoffs.db.transaction import UnitOfWork
from handoffs.digests import digest
from handoffs.models import Handoff


def erased_key(key: str) -> str:
    """Return the digest that replaces an operation key when its task is erased. It still prevents a second grant."""
    return f"erased:{digest(key)}"


def with_key(key: str, log: UnitOfWork) -> QuerySet[Handoff]:
    """`key` is as it was sent. It may have been stored before masking was turned on, or after."""
    forms = [key, any_masker(log.project).operation_key(key)] if log.project.masking_key else [key]
    return log.project.handoffs.exclude(operation_key="").filter(operation_key__in=(*forms, *map(erased_key, forms)))
