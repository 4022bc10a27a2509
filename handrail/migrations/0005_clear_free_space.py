"""Rewrite a SQLite database once, to remove what earlier releases left in its free space.

They did not turn `secure_delete` on, and most builds of SQLite have it off.
"""

import logging
from typing import Any

from django.db import OperationalError, migrations


def rewrite(apps: Any, editor: Any) -> None:
    if editor.connection.vendor != "sqlite" or not apps.get_model("handoffs", "Project").objects.exists():
        return
    try:
        with editor.connection.cursor() as cursor:
            cursor.execute("VACUUM")
            with editor.connection.lock.held():
                cursor.execute("PRAGMA wal_checkpoint(TRUNCATE)")
    except OperationalError as error:
        # It needs room for two more copies of the database. Lacking that must not prevent an upgrade.
        logging.getLogger("handrail").warning(
            "The database could not be rewritten (%s), so its free space may hold old content. "
            "Stop the server and run VACUUM on it when there is room.",
            error,
        )


class Migration(migrations.Migration):
    atomic = False
    dependencies = [("handrail", "0004_longer_idempotent_results"), ("handoffs", "0001_initial")]
    operations = [migrations.RunPython(rewrite, migrations.RunPython.noop)]
