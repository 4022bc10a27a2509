"""Count how often an agent makes the same tool call while nothing else changes."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from handoffs.compare.progress.marks import mark, steady
from handoffs.digests import digest
from handoffs.document import Document
from handoffs.text import fold

PAUSE = 120  # seconds after which the same call is a scheduled check rather than a repeat


@dataclass
class Call:
    number: int
    key: str  # its agent, tool and arguments
    at: float
    times: int = 1
    first: int = 0  # the handoff at which the count began
    is_new: bool = True  # no call that is remembered was the same
    result: str = ""  # a mark, once it is known
    has_failed: bool = False


def read_call(document: Document, number: int, sender: str, at: float, earlier: Sequence[Call]) -> Call:
    call = Call(number, digest([sender, fold(document.tool), document.arguments or {}])[:12], at, first=number)
    if same := _latest_like(call, earlier):
        call.is_new = False
        # Any new call may have changed what this one finds, as an edit does for a run of the tests.
        if abs(at - same.at) < PAUSE and not any(other.is_new for other in earlier if other.number > same.number):
            call.times, call.first, call.has_failed = same.times + 1, same.first, same.has_failed
    if document.observed and (reported := document.fields.keys() & {"result", "output", "error"}):
        record_result(call, [document.fields[name] for name in sorted(reported)], "error" in reported, earlier)
    return call


def record_result(call: Call, result: Any, has_failed: bool, earlier: Sequence[Call]) -> None:
    """Start the count again if the call gave something else than last time. Two failures are the same outcome."""
    call.has_failed = has_failed
    call.result = "failed" if has_failed else mark(steady(json.dumps(result, sort_keys=True, ensure_ascii=False)))
    same = _latest_like(call, earlier)
    if same and same.result and same.result != call.result:
        call.times, call.first = 1, call.number


def _latest_like(call: Call, calls: Sequence[Call]) -> Call | None:
    return next((other for other in reversed(calls) if other.key == call.key and other.number < call.number), None)
