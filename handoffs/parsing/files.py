"""Read the handoffs or traces in an import file: JSON Lines, a JSON array, or one object."""

import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from handoffs.document import Document
from handoffs.errors import Unreadable
from handoffs.parsing.documents import document_from
from handoffs.parsing.json_text import array_items, parse_json
from handoffs.parsing.text import decode, encoding_error, open_text
from handoffs.parsing.values import MAX_BYTES, within_limits

# The OpenTelemetry collector's file exporter starts each line like this. Such a line may be longer than the 2 MB
# limit for a handoff, and the exporter may write logs and metrics to the same file.
_TELEMETRY = re.compile(r'\s*\{\s*"resource(Spans|Logs|Metrics)"')
_OTHER_SIGNALS = {"resourceLogs", "resourceMetrics"}


def holds_traces(path: Path) -> bool:
    first = next((value for _, value in _values(path)), None)
    return isinstance(first, dict) and bool(first.keys() & {"resourceSpans", *_OTHER_SIGNALS})


def read_traces(path: Path) -> Iterator[tuple[str, Any]]:
    """Yield each OTLP JSON document with its place in the file, such as "Line 3"."""
    for place, value in _values(path):
        if isinstance(value, dict) and "resourceSpans" in value:
            yield place, value
        elif not isinstance(value, dict) or value.keys() - _OTHER_SIGNALS:
            raise Unreadable("not_otlp", f"{place}: This has no `resourceSpans`. Import traces and handoffs apart.")


def read_documents(path: Path) -> Iterator[Document]:
    """Yield one document at a time, so that memory does not grow with the file."""
    for place, value in _values(path):
        try:
            if isinstance(value, dict) and "resourceSpans" in value:
                raise Unreadable("not_a_handoff", "This is an OTLP trace, not a handoff. Import the two apart.")
            document = document_from(within_limits(value))
        except Unreadable as error:
            raise Unreadable(error.code, f"{place}: {error.message}") from None
        yield document


def read_values(path: Path) -> Iterator[tuple[str, Any]]:
    """Yield each value of a file that Handrail exported, with its place. Its lines may be of any length."""
    return _values(path, is_limited=False)


def _values(path: Path, *, is_limited: bool = True) -> Iterator[tuple[str, Any]]:
    done = 0
    # Try to stream the file as a JSON array. If that fails, the code below reads it again and can name the bad line.
    with suppress(ValueError, Unreadable, RecursionError), open_text(path, newline="") as file:
        for done, value in enumerate(array_items(file), start=1):
            yield f"Item {done}", value
        return
    opening = next((line.strip() for _, line in _lines(path, is_limited=is_limited)), "")
    if not opening:
        raise Unreadable("empty", "The file is empty.")
    if opening.startswith("[") or opening == "{" or opening.endswith((",", "[", "{")):
        whole = parse_json(decode(path.read_bytes()))
        for number, value in enumerate(whole[done:] if isinstance(whole, list) else [whole], start=done + 1):
            yield f"Item {number}", value
        return
    for number, line in _lines(path, is_limited=is_limited):
        try:
            yield f"Line {number}", parse_json(line.rstrip(), first_line=number)
        except Unreadable as error:
            raise Unreadable(error.code, f"Line {number}: {error.message}") from None


def _lines(path: Path, *, is_limited: bool) -> Iterator[tuple[int, str]]:
    try:
        with open_text(path) as file:
            for number, line in enumerate(file, start=1):
                # Files joined with `cat` have a byte order mark at the start of each part.
                line = line.removeprefix("\ufeff")
                is_long = is_limited and len(line) > MAX_BYTES
                if is_long and not line.lstrip().startswith("[") and not _TELEMETRY.match(line):
                    raise Unreadable("too_large", f"Line {number} is over the 2 MB limit for one handoff.")
                if line.strip():
                    yield number, line
    except UnicodeError:
        # The file is decoded in blocks, so the error has no line number. Decoding it whole finds the line.
        decode(path.read_bytes())
        raise encoding_error(file.encoding, line=1) from None
