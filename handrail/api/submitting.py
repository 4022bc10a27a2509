"""What submitting one handoff and submitting a batch have in common."""

from handoffs.checks.screening import Screened
from handoffs.document import Document
from handoffs.errors import Invalid
from handoffs.parsing.detection.outlines import ROUTING
from handoffs.text import fold
from handrail.api.schemas import Handoff
from handrail.web.key_auth import ApiRequest


def routing_in(request: ApiRequest) -> dict[str, str]:
    """Return the `kind`, `task_ref`, `from` and `to` that the query string gives."""
    return {name: value for name in ROUTING if (value := request.GET.get(name))}


def identity_of(document: Document, screened: Screened | None = None) -> list[str]:
    """Return what two documents must share to be the same request under one `Idempotency-Key`."""
    is_unchanged = screened is not None and screened.document is document
    # The fingerprint leaves out the run id, because a resumed run sends the same request under a new one.
    return [fold(document.task_ref), screened.fingerprint if screened and is_unchanged else document.fingerprint()]


def incomplete(handoff: Handoff) -> Invalid:
    advice = " ".join(problem["message"] for problem in handoff["problems"][:20])
    return Invalid("incomplete", f"This handoff is incomplete. {advice}", problems=handoff["problems"], handoff=handoff)
