"""Turns a handoff into the request that rules test."""

from typing import Any

from decisions.policy.rules import Request
from handoffs.models import Handoff


def request_of(handoff: Handoff, edit: dict[str, Any] | None = None) -> Request:
    """Return the request without its totals. `applying` has the functions that add them."""
    return Request(
        kind=handoff.kind,
        sender=handoff.sender,
        receiver=handoff.receiver,
        tool=handoff.doc.tool,
        arguments=(edit or {}).get("arguments", handoff.doc.arguments),
        phase=handoff.phase,
        flags=handoff.flag_codes,
        warnings=handoff.warning_codes,
        task=handoff.task.ref,
    )
