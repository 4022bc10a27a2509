"""Checks on the other Handrail processes that use the same PostgreSQL database."""

import logging

from django.conf import settings
from django.db import connection

from handrail.environment import CONNECTION_NAME, connection_name

logger = logging.getLogger(__name__)


def compare_secret_keys() -> None:
    """Log an error if another process has a different secret key.

    This does not stop the process, because keys must differ briefly while one is being rotated.
    """
    if connection.vendor != "postgresql":
        return
    with connection.cursor() as cursor:
        cursor.execute(
            "SELECT 1 FROM pg_stat_activity WHERE datname = current_database()"
            " AND starts_with(application_name, %s) AND NOT starts_with(application_name, %s)",
            [CONNECTION_NAME, connection_name(settings.SECRET_KEY)],
        )
        if cursor.fetchone():
            logger.error(
                "Another Handrail on this database has a different secret key, so people will be signed out at "
                "random. Give every server and worker the same HANDRAIL_SECRET_KEY."
            )
