"""Tells whoever starts or checks a process that it lacks an encryption key."""

import logging

from django.core import checks
from django.db import OperationalError

from handoffs.encryption import keyring
from handrail.stored_secrets import inventory

logger = logging.getLogger(__name__)


def at_start() -> None:
    """Make the key file if it is needed, so that it can be copied at once. A missing key does not stop the process."""
    keyring().current()
    if inventory.count_unreadable():
        logger.error("%s", inventory.describe_unreadable())


def system_check() -> list[checks.CheckMessage]:
    """For `handrail check` alone: an error that every command checked for would stop `migrate` too."""
    try:
        found = inventory.describe_unreadable() if inventory.is_migrated() else ""
    except OperationalError:
        return [checks.Info("The encryption key was not checked: the database is unavailable.", id="handrail.I001")]
    return [checks.Error(found, id="handrail.E001")] if found else []
