"""Sending many handoffs in one request."""

import hashlib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from handrail_client.connection import Connection, countdown, request, with_jitter
from handrail_client.errors import Incomplete, Refused, Unreachable
from handrail_client.flows import Flow, Sleep
from handrail_client.records import Handoff, Json


@dataclass(frozen=True)
class BatchResult:
    """How one item of a batch ended. It permits nothing until its handoff's `status` is `approved`."""

    status: int  # the HTTP status that the item would have got alone
    handoff: Handoff | None  # None if nothing was recorded, or if the error is `Unreachable` and so nobody knows
    error: Incomplete | Refused | Unreachable | None
    raw: Json = field(repr=False)

    @classmethod
    def read(cls, raw: Json) -> "BatchResult":
        handoff = Handoff.read(raw["handoff"]) if raw["handoff"] else None
        error = None if raw["ok"] else Incomplete(handoff) if handoff else Refused(raw["status"], raw)
        return cls(raw["status"], handoff, error, raw)


def submit_batch(
    self: Connection, documents: Iterable[Mapping[str, Any]], *, idempotency_key: str = ""
) -> Flow[list[BatchResult]]:
    """Send up to 100 documents exactly as they are, without waiting. Return a result for each, in the same order.

    An item that is incomplete or refused raises nothing: its result has the `error` that `submit` would have raised.
    Items that are over the rate limit are sent again, for up to `retry_for` seconds.
    """
    items, left, key = list(documents), countdown(self.retry_for), idempotency_key
    results = yield from _send(self, items, key, left())
    while limited := [at for at, result in enumerate(results) if result.status == 429]:
        # A repeated answer names no time, because the wait that the first one asked for may be over.
        asked_for = max(float(results[at].raw.get("retry_after", 0)) for at in limited)
        if left() <= asked_for:
            break
        yield Sleep(min(with_jitter(asked_for), left()))
        # The old key would only repeat the refusals. The next follows from it, so a repeated call repeats each step.
        key = key and hashlib.sha256(f"retry {key}".encode(errors="replace")).hexdigest()
        try:
            again = yield from _send(self, [items[at] for at in limited], key, left())
        except (Refused, Unreachable) as error:
            # Raising would hide the results of the items that have been recorded.
            failed = BatchResult(error.status if isinstance(error, Refused) else 503, None, error, {})
            again = [failed] * len(limited)
        for at, result in zip(limited, again, strict=True):
            results[at] = result
    return results


def _send(self: Connection, items: list[Mapping[str, Any]], key: str, retry_for: float) -> Flow[list[BatchResult]]:
    answer = yield from request(self, "POST", "/handoffs/batch", {"items": items}, key=key, retry_for=retry_for)
    return [BatchResult.read(raw) for raw in answer["items"]]
