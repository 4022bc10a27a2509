"""Logging for a failure that repeats: it is logged when it begins, once a minute and when it ends, not at every try."""

import logging
import time

_REMIND_SECONDS = 60


class Outage:
    def __init__(self, logger: logging.Logger, what: str) -> None:
        self._logger, self._what = logger, what
        self._logged_at: float | None = None

    def note(self, error: Exception, *, expected: bool = True) -> None:
        now = time.monotonic()
        if self._logged_at is None or now - self._logged_at > _REMIND_SECONDS:
            self._logged_at = now
            cause = " ".join(str(error).split())
            trace = None if expected else error
            self._logger.error("%s failed, and will be tried again: %s", self._what, cause, exc_info=trace)

    def end(self) -> None:
        if self._logged_at is not None:
            self._logged_at = None
            self._logger.warning("%s has resumed.", self._what)
