"""Explains to the client why the database is unavailable. The database's own message goes only to the log."""

import logging
from dataclasses import dataclass

from django.db.backends.base.base import BaseDatabaseWrapper

logger = logging.getLogger(__name__)
CODE = "database_unavailable"


@dataclass(frozen=True)
class Cause:
    name: str
    detail: str
    retry_after: int


_DISK_FULL = Cause("disk_full", "The database's disk is full. Try again once whoever runs Handrail has made room.", 5)
_DISK_ERROR = Cause(
    "disk_error", "The database cannot use its disk, which may be full or over a quota. Tell whoever runs Handrail.", 5
)
_LOCKED = Cause("locked", "The database is locked by another write that has not ended. Try again.", 1)
_OTHER = Cause("unreachable", "The database is busy or cannot be reached. Try again.", 1)
# PostgreSQL translates its messages, so its errors are matched by SQLSTATE. SQLite's and the OS's are matched by text.
_STATES = {"53100": _DISK_FULL, "58030": _DISK_ERROR, "55P03": _LOCKED, "40P01": _LOCKED}
_WORDS = {"disk is full": _DISK_FULL, "No space left": _DISK_FULL, "disk I/O": _DISK_ERROR, "is locked": _LOCKED}


def cause_of(error: BaseException) -> Cause:
    logger.error("The database is unavailable: %s", " ".join(str(error).split()))
    # A rollback can fail too, and the real cause is then an earlier exception in the chain.
    link: BaseException | None = error
    while link:
        said = (cause for words, cause in _WORDS.items() if words in str(link))
        if cause := _STATES.get(getattr(link, "sqlstate", "")) or next(said, None):
            return cause
        link = link.__context__
    return _OTHER


def limit_lock_waits(connection: BaseDatabaseWrapper, **_: object) -> None:
    """Set a lock timeout. By default PostgreSQL waits forever, and a few blocked writes would use up all threads."""
    if connection.vendor == "postgresql":
        with connection.cursor() as cursor:
            # Keep any timeout that the operator has set.
            cursor.execute("SELECT set_config('lock_timeout', '5s', false) WHERE current_setting('lock_timeout') = '0'")
