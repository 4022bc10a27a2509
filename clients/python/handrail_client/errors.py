"""Each way in which a request does not end in "go ahead"."""

from typing import Any

from handrail_client.comments import with_comments
from handrail_client.records import Handoff, Review


class HandrailError(Exception):
    """The message is written so that a person or a model can act on it."""

    def __reduce__(self) -> tuple[Any, ...]:
        # Task queues pickle errors, and the default would call each subclass with its message alone.
        return Exception.__new__, (type(self), *self.args), {"args": self.args, **self.__dict__}


class NotConfigured(HandrailError):
    """The address or the key is missing or malformed."""


class Unreachable(HandrailError):
    """No usable answer came within `retry_for`. Nothing was permitted."""

    def __init__(self, message: str, retry_after: float = 0) -> None:
        self.retry_after = retry_after
        super().__init__(message)


class Refused(HandrailError):
    """The server will not take this request. `code` is stable, and `problem` is its whole answer."""

    def __init__(self, status: int, problem: dict[str, Any]) -> None:
        self.status, self.problem, self.code = status, problem, str(problem.get("code", ""))
        super().__init__(problem.get("detail") or f"Handrail answered {status}.")


class NotApproved(HandrailError):
    """The work must not go ahead. It has the `handoff`, or for a question or sign-off the `review`."""

    status = "not_approved"
    happened = "was not approved"

    def __init__(self, subject: Handoff | Review, reason: str = "") -> None:
        self.handoff = subject if isinstance(subject, Handoff) else None
        self.review = subject.review if isinstance(subject, Handoff) else subject
        self.url, self.reason = subject.url, reason or subject.reason
        name = "sign-off" if subject.kind == "signoff" else subject.kind
        self.comments = self.handoff.comments if self.handoff else []
        super().__init__(with_comments(f"This {name} {self.happened}. {self.reason}".strip(), self.comments))


class Incomplete(NotApproved):
    """It failed the check. Repair each of `problems`, and send it again."""

    status, happened = "incomplete", "is incomplete"

    def __init__(self, subject: Handoff) -> None:
        self.problems = subject.problems
        super().__init__(subject, " ".join(problem["message"] for problem in self.problems))


class Rejected(NotApproved):
    status, happened = "rejected", "was rejected"


class Expired(NotApproved):
    status, happened = "expired", "has expired"


class Superseded(NotApproved):
    status, happened = "superseded", "was superseded"


class Withdrawn(NotApproved):
    status, happened = "withdrawn", "was withdrawn"


class StillPending(NotApproved):
    """The `timeout` passed. The card stays open, and can be waited for again."""

    status, happened = "pending", "still waits for a person"


class Paused(StillPending):
    """The `timeout` passed while a person's `pause` stood. The handoff can be waited for again."""

    happened = "is paused"

    def __init__(self, subject: Handoff) -> None:
        assert subject.pause is not None
        self.pause = subject.pause
        super().__init__(subject, subject.pause.message)


class InDoubt(HandrailError):
    """The action was started and has no result, so it was not run now. A person is asked on the review `review_id`."""

    def __init__(self, message: str, handoff_id: str, attempt: int, review_id: str | None) -> None:
        self.handoff_id, self.attempt, self.review_id = handoff_id, attempt, review_id
        super().__init__(message)


class DidNotHappen(Exception):
    """Raise this in a guarded function when it is certain that nothing happened. That allows another attempt."""


class ArtifactMismatch(HandrailError):
    """What is at hand is not what was handed over. `mismatches` has a sentence for each difference."""

    def __init__(self, mismatches: list[str]) -> None:
        self.mismatches = mismatches
        super().__init__(" ".join(mismatches))


def refusal_of(subject: Handoff | Review, status: str) -> NotApproved:
    if status == "incomplete" and isinstance(subject, Handoff):
        return Incomplete(subject)
    if isinstance(subject, Handoff) and subject.pause:
        return Paused(subject)
    kinds = {kind.status: kind for kind in (Rejected, Expired, Superseded, Withdrawn, StillPending)}
    return kinds.get(status, NotApproved)(subject)
