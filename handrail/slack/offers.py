"""Which verdicts a card takes from Slack. The same answer draws the buttons and checks each click."""

import json
from dataclasses import asdict, dataclass
from uuid import UUID

from decisions.cards import approvals
from decisions.models import Review, ReviewKind
from decisions.policy import applying
from handoffs.digests import digest
from handoffs.errors import Conflict, Forbidden, Invalid, Refused
from handrail.slack.messages.requests import Request
from handrail.slack.models import Use

VERDICTS: dict[str, tuple[str, ...]] = {
    ReviewKind.HANDOFF: ("approve", "reject"),
    ReviewKind.PROPOSAL: ("approve", "reject"),
    ReviewKind.QUESTION: ("answer",),
}


@dataclass(frozen=True)
class Seen:
    """What a message showed. Its buttons carry this, and so does a form that one of them opens."""

    review_id: str
    digest: str
    approvals: int
    warnings: list[str]  # the beginning of each one's digest

    @classmethod
    def of(cls, review: Review, request: Request, approvers: list[str]) -> "Seen":
        return cls(str(review.pk), review.digest, len(approvers), _marks(request))

    @classmethod
    def read(cls, text: str) -> "Seen":
        try:
            seen = cls(**json.loads(text))
            return cls(str(UUID(seen.review_id)), str(seen.digest), int(seen.approvals), list(map(str, seen.warnings)))
        except (ValueError, TypeError, AttributeError):
            raise Invalid("bad_button", "Handrail cannot read that button, so nothing was decided.") from None

    def as_text(self) -> str:
        return json.dumps(asdict(self))

    def lacks_a_warning_of(self, request: Request) -> bool:
        return not set(_marks(request)) <= set(self.warnings)


def _marks(request: Request) -> list[str]:
    return [digest(warning)[:16] for warning in request.warnings]


def obstacle(review: Review, request: Request, verdict: str, use: str) -> Refused | None:
    """Return the reason why nobody can give this verdict from Slack, if there is one."""
    if review.project.archived_at:
        return Conflict("project_archived", "The project is archived.")
    if use != Use.DECIDE:
        return Forbidden("slack_is_off", "Deciding in Slack is off for this project.")
    if verdict not in VERDICTS.get(review.kind, ()):
        return Forbidden("site_only", "This kind of card is decided in Handrail, where its evidence is.")
    if _demands_the_site(review):
        return Forbidden("site_only", "Its rule says that it must be decided in Handrail.")
    if verdict == "reject":
        return None  # It allows nothing, so it is safe without the whole request.
    if request.gap:
        return Forbidden("not_shown", f"Open it in Handrail to {verdict} it, because {request.gap}.")
    return approvals.pause_obstacle(review)


def _demands_the_site(review: Review) -> bool:
    """Both the rule that opened the card and today's policy count, so a stricter policy applies at once."""
    if review.detail.get("decide_on") == "site":
        return True
    if review.kind != ReviewKind.HANDOFF or review.handoff is None:
        return False
    return applying.apply_policy(review.project, review.handoff, review.edit).rule.decide_on == "site"
