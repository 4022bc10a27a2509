"""Lines of an export of verdicts, made without a database."""

from datetime import UTC, datetime, timedelta
from itertools import count

START = datetime(2026, 3, 2, tzinfo=UTC)
_numbers = count(1)


def line(tool=None, arguments=None, verdict="approve", *, kind="handoff", edit=None, **request):
    """Each line's request arrives a second after the one before."""
    number = next(_numbers)
    at = START + timedelta(seconds=number)
    asked = {"kind": "action" if tool else "transfer", "from": "clerk", "tool": tool, "arguments": arguments}
    return {
        "kind": kind,
        "verdict": verdict,
        "at": (at + timedelta(seconds=0.5)).isoformat(),
        "by": {"name": "reviewer"},
        "edit": edit,
        "task_ref": f"T-{number}",
        "handoff": f"h{number}",
        "request": {**asked, "at": at.isoformat(), **request},
    }
