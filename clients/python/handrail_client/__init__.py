"""Connect an agent to Handrail. `Handrail()` and `AsyncHandrail()` read `HANDRAIL_URL` and `HANDRAIL_KEY`."""

from handrail_client.artifacts import artifact, checksum, verify_artifacts
from handrail_client.batches import BatchResult
from handrail_client.clients import AsyncHandrail, Handrail
from handrail_client.errors import (
    ArtifactMismatch,
    DidNotHappen,
    Expired,
    HandrailError,
    Incomplete,
    InDoubt,
    NotApproved,
    NotConfigured,
    Paused,
    Refused,
    Rejected,
    StillPending,
    Superseded,
    Unreachable,
    Withdrawn,
)
from handrail_client.files import File
from handrail_client.records import Decision, Handoff, Memory, Operation, Pause, Readback, Review

__all__ = [
    "ArtifactMismatch",
    "AsyncHandrail",
    "BatchResult",
    "Decision",
    "DidNotHappen",
    "Expired",
    "File",
    "Handoff",
    "Handrail",
    "HandrailError",
    "InDoubt",
    "Incomplete",
    "Memory",
    "NotApproved",
    "NotConfigured",
    "Operation",
    "Pause",
    "Paused",
    "Readback",
    "Refused",
    "Rejected",
    "Review",
    "StillPending",
    "Superseded",
    "Unreachable",
    "Withdrawn",
    "artifact",
    "checksum",
    "verify_artifacts",
]
