"""Removes the unencrypted copies of secrets that are left in the database's files after a migration encrypts them."""

import logging
import threading

from django.db import OperationalError, connection

from handoffs.db.encrypting_migration import remains_marker
from handoffs.encryption import ENCRYPTED_COLUMNS
from handrail.sqlite import unused_space
from handrail.stored_secrets import inventory

logger = logging.getLogger(__name__)
_PATIENCE = 10  # seconds to wait for a reader


def clear_if_needed() -> None:
    """Do nothing unless a migration has left its marker. That stays until this succeeds, so a later start retries."""
    if not remains_marker().exists():
        return
    try:
        if connection.vendor == "sqlite":
            with connection.wrap_database_errors:
                unused_space.clear(connection.settings_dict["NAME"], threading.Event(), patience=_PATIENCE)
        else:
            _rewrite_tables()
    except (unused_space.Interrupted, OperationalError):
        logger.warning(
            "The stored secrets are now encrypted, but the database's files may hold their old copies, because "
            "another process is using them. The next start will try again to remove them."
        )
    else:
        remains_marker().unlink(missing_ok=True)


def _rewrite_tables() -> None:
    """A plain VACUUM would free the old rows without overwriting them. These tables are small enough to copy."""
    small = [inventory.rows_of(table).model._meta.db_table for table in ENCRYPTED_COLUMNS if not table.grows]
    with connection.cursor() as cursor:
        cursor.execute(f"SET lock_timeout = '{_PATIENCE}s'")
        try:
            for name in small:
                cursor.execute(f"VACUUM (FULL, ANALYZE) {connection.ops.quote_name(name)}")
        finally:
            cursor.execute("RESET lock_timeout")
