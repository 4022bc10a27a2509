"""Imports spans from a file of OTLP JSON."""

from collections.abc import Callable, Iterator
from pathlib import Path

from handoffs import clock
from handoffs.actors import COMMAND_LINE
from handoffs.errors import Refused, Unreadable
from handoffs.models import Project
from handoffs.parsing.files import read_traces
from handrail.traces.processing import process_due_spans, stop_waiting
from handrail.traces.storage import store
from handrail.traces.wire.requests import SentSpan, read_document


def count_spans(path: Path) -> int:
    """Count the file's spans. This parses the whole file, so that an error is found before anything is stored."""
    return sum(len(spans) for spans in _batches(path))


def import_spans(project: Project, path: Path, *, on_progress: Callable[[int], None]) -> int:
    """Store the file's spans and record their handoffs. Return how many handoffs were new."""
    now, traces = clock.now(), set()
    for spans in _batches(path):
        store(project, spans, by=COMMAND_LINE, at=now)
        traces |= {span.trace_id for span in spans}
        on_progress(len(spans))
    added = process_due_spans(project.pk).handoffs
    stop_waiting(project.pk, traces)
    return added + process_due_spans(project.pk).handoffs


def _batches(path: Path) -> Iterator[list[SentSpan]]:
    for place, document in read_traces(path):
        try:
            batch = read_document(document)
        except Refused as error:
            raise Unreadable(error.code, f"{place}: {error.message}") from None
        if batch.rejected:
            raise Unreadable("bad_span", f"{place}: {batch.reason}")
        yield batch.spans
