"""Turns a handoff into the request that rules test."""

from typing import Any

from decisions.policy.rules import Request
from handoffs.db import originals
from handoffs.models import Handoff, Project


def request_of(handoff: Handoff, edit: dict[str, Any] | None = None, project: Project | None = None) -> Request:
    """Return the request without its totals. `applying` has the functions that add them.

    With `project`, rules see the values behind its masks. Totals leave it out, because they must be the same when they
    are worked out again after those values are gone.
    """
    arguments = (edit or {}).get("arguments", handoff.document.get("arguments"))
    return Request(
        kind=handoff.kind,
        sender=handoff.sender,
        receiver=handoff.receiver,
        tool=handoff.document.get("tool", ""),
        arguments=arguments,
        phase=handoff.phase,
        flags=handoff.flag_codes,
        warnings=handoff.warning_codes,
        task=handoff.task.ref,
        originals=originals.covering(project, handoff, arguments) if project else None,
    )
