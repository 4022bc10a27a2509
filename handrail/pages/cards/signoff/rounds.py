"""What has changed in a sign-off since an approver last sent it back."""

from typing import Any

from decisions.models import Review, ReviewKind, ReviewState, Verdict
from decisions.reviews.line_comments import artifacts_of_signoff
from handoffs.document import Artifact
from handrail.pages.cards.revisions import SentBack
from handrail.pages.cards.signoff.work import Row, Work


def last_sent_back(review: Review) -> Verdict | None:
    """Return the verdict that last sent this card's phase back, before this card was opened."""
    assert review.task is not None
    cards = review.task.reviews.filter(kind=ReviewKind.SIGNOFF, state=ReviewState.SETTLED, seq__lt=review.seq)
    last = cards.order_by("seq").last()
    if last is None or last.detail["phase"]["name"] != review.detail["phase"]["name"]:
        return None
    return last.verdicts.filter(verdict="reject").last()


def changes_since(verdict: Verdict, sent_back: SentBack, review: Review, work: list[Work]) -> dict[str, Any]:
    """Compare the card with the one that was sent back. This also sets each artifact's `change`."""
    before = {item.path: item for item in artifacts_of_signoff(verdict.review)}
    for each in work:
        each.change = _change(before.get(each.shown.item.path), each.shown.item)
    paths = {each.shown.item.path for each in work}
    results = _changed_results(verdict.review.detail["checks"], review.detail["checks"])
    gone = [(path, sent_back.comments_on(path)) for path in before if path not in paths]
    # An artifact's own template shows the comments on it only while it has text.
    textless = [each.shown.item.path for each in work if not each.shown.item.content]
    return {
        "verdict": verdict,
        "results": results,
        "gone": gone,
        "other_comments": [comment for path in textless for comment in sent_back.comments_on(path)],
        "is_the_same": not results and not gone and all(each.change == "same" for each in work),
    }


def _change(before: Artifact | None, now: Artifact) -> str:
    if before is None:
        return "new"
    if before.content or now.content:
        return "same" if before.content == now.content else "changed"
    if before.file and before.file == now.file:
        return "same"
    if before.sha256 and now.sha256:
        hashes = {item.sha256.lower().removeprefix("sha256:") for item in (before, now)}
        return "same" if len(hashes) == 1 else "changed"
    # What is behind a link or a bare name can change without a trace here.
    return "unknown" if (before.url, before.file) == (now.url, now.file) else "changed"


def _changed_results(before: list[Row], now: list[Row]) -> list[Row]:
    """List the checks whose result differs. `was` or `now` is empty for a check that one of the cards does not list."""
    old, new = ({row["text"]: row["result"] for row in rows} for rows in (before, now))
    rows = [{"text": text, "was": old.get(text, ""), "now": new.get(text, "")} for text in new | old]
    return [row for row in rows if row["was"] != row["now"]]
