"""Seals: digests of rows, stored in events so that `verify` can detect a changed row.

The fields that each seal covers are part of the stored format.
"""

from typing import Any

from handoffs import clock
from handoffs.digests import digest


def of_document(handoff: Any) -> str:
    return digest([handoff.document, handoff.problems, handoff.flags])


def of_handoff(handoff: Any) -> str:
    """Seal the values that were derived from the handoff's document, and that are acted on in its place."""
    return digest([handoff.headline, handoff.operation_key, handoff.stored_terms])


def of_card(review: Any) -> str:
    """Seal what the card shows and what it takes to settle it."""
    deadline = clock.stamp(review.expires_at) if review.expires_at else None
    needs = [review.role, review.needs, review.required, review.allows_self_approval, deadline]
    return digest([review.title, review.why, review.detail, review.edit, *needs])


def of_remains(so_far: str, seq: int, data: Any) -> str:
    """Add one event to the seal of an erased task. Call it for each event in order, starting from an empty string."""
    return digest([so_far, seq, digest(data)])


def of_digests(digests: dict[int, str]) -> str:
    """Return what `of_remains` gives for all of a task's events, from the digest of each one's data by its `seq`."""
    so_far = ""
    for seq, data_digest in digests.items():
        so_far = digest([so_far, seq, data_digest])
    return so_far
