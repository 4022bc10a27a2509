"""The list of background jobs. Each is safe to run in several processes at once, and to interrupt at any moment."""

import logging
import threading

from django.conf import settings
from django.db import InterfaceError, OperationalError, connection
from django.utils.module_loading import import_string

from handrail.server.monitoring.outages import Outage
from handrail.web.lazy_loading import load

logger = logging.getLogger(__name__)
EVERY_SECONDS = 1


class Job:
    def __init__(self, name: str, function: str, *, is_long: bool = False, at_exit: str = "") -> None:
        """`function` is a dotted path. If `is_long`, it is called with a `threading.Event` that tells it to stop.

        `at_exit` names a function to call when the process stops.
        """
        self.name, self._function, self._is_long, self._at_exit = name, function, is_long, at_exit
        self._running = threading.Lock()
        self._outage = Outage(logger, f"Work on {name}")

    def run(self, stopping: threading.Event) -> bool:
        """Run the job, unless this process is already running it. Return whether it changed anything."""
        if not self._running.acquire(blocking=False):
            return False
        try:
            module, _, name = self._function.rpartition(".")
            function = getattr(load(module), name)
            changed = bool(function(stopping) if self._is_long else function())
        except Exception as error:
            self._outage.note(error, expected=isinstance(error, OperationalError | InterfaceError))
            connection.close()
            return False
        else:
            self._outage.end()
            return changed
        finally:
            self._running.release()

    def finish(self) -> None:
        if self._at_exit:
            import_string(self._at_exit)()


DEADLINES = Job("deadlines", "decisions.lifecycle.deadlines.run_due")
FLOODS = Job("floods", "decisions.reviews.flood_rejection.run_due")
FILES = Job("files", "handoffs.projects.files.run_due")
ORIGINALS = Job("originals", "handoffs.db.originals.run_due")
TOTALS = Job("totals", "decisions.policy.totals.upkeep.run_due")
TRACES = Job("traces", "handrail.traces.processing.run_due")
# A worker does not run this one. Its deliveries are tasks of their own; see `deliveries.py`.
NOTIFICATIONS = Job("notifications", "handrail.notifications.work.run_due", is_long=True)
SEARCH = Job("search", "handrail.search.indexer.run_due", is_long=True)
STATISTICS = Job("statistics", "handrail.server.background.pg_statistics.run_due")
SCRUBBING = Job("scrubbing", "handrail.audit.scrubbing.run_due", is_long=True)
RETENTION = Job("retention", "handrail.audit.retention.run_due", is_long=True)
SUGGESTIONS = Job("suggestions", "decisions.suggestions.counting.run_due")
REPORTS = Job("reports", "handrail.reports.weekly.run_due")
# Refusals are counted in each web process's memory, so a Celery worker cannot save them.
REFUSALS = Job("refusals", "handrail.connect.refusals.save")
# This one only starts the Slack app's own threads, and exists only where Slack's address is set.
_SLACK = Job("slack", "handrail.slack.service.run_due", at_exit="handrail.slack.service.finish")
OPTIONAL = [_SLACK] if settings.SLACK_API_URL else []
SHARED = {
    job.name: job
    for job in (
        DEADLINES,
        TRACES,
        SEARCH,
        SCRUBBING,
        FILES,
        ORIGINALS,
        FLOODS,
        TOTALS,
        SUGGESTIONS,
        REPORTS,
        RETENTION,
        STATISTICS,
        *OPTIONAL,
    )
}
