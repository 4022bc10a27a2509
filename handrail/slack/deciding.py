"""Gives a Slack user's verdict. Nothing that drew the message is trusted: each condition is checked again here."""

from dataclasses import replace

from decisions.cards import approvals
from decisions.models import Review
from decisions.reviews.verdicts import VerdictInput, give_verdict, refuse_if_changed, refuse_if_unknowingly_last
from handoffs.actors import Actor
from handoffs.db.transaction import project_transaction
from handoffs.errors import Conflict, Forbidden, Invalid, NotFound
from handoffs.projects.roles import require_person
from handrail.slack import offers
from handrail.slack.linking import SlackUser
from handrail.slack.messages.drawing import use_of
from handrail.slack.messages.requests import request_of
from handrail.slack.models import App, Link
from handrail.slack.offers import Seen
from handrail.web.forms import Form, NumberField, TextField

NOT_LINKED = "not_linked"


class WordsForm(Form):
    reason = TextField()
    answer = TextField()
    option = NumberField()  # its index


def find_card(seen: Seen) -> Review:
    if (review := Review.objects.filter(pk=seen.review_id).first()) is None:
        raise NotFound("Handrail has no such card, so nothing was decided.")
    return review


def require_workspace(user: SlackUser) -> None:
    app = App.in_use()
    if app is None or app.team_id != user.team_id:
        raise Forbidden(
            "other_workspace", "Only members of the Slack workspace that Handrail is connected to can do this."
        )


def check(user: SlackUser, verdict: str, seen: Seen) -> tuple[Review, Actor]:
    """Refuse a verdict that could not be given from Slack now. Return the card, and the person who would give it."""
    require_workspace(user)
    if (link := Link.objects.filter(user_id=user.id).select_related("person").first()) is None:
        raise Forbidden(NOT_LINKED, "Nothing was decided, because Handrail does not know who you are yet.")
    review, by = find_card(seen), replace(link.person.as_actor(), through="slack")
    role = require_person(review.project, by, review.role, "decide this")
    refuse_if_changed(review, VerdictInput(verdict, seen.digest))
    request = request_of(review)
    if refusal := offers.obstacle(review, request, verdict, use_of(review)) or approvals.resolver_obstacle(
        review, by, role
    ):
        raise refusal
    if verdict == "approve" and seen.lacks_a_warning_of(request):
        raise Conflict("stale", "This has a warning that the message did not show. Nothing was decided: read it again.")
    return review, by


def decide(user: SlackUser, verdict: str, seen: Seen, typed: dict[str, str]) -> Review:
    words = WordsForm(typed).cleaned()
    # The checks run under the project's lock, so nothing that they read can change before the verdict is recorded.
    with project_transaction(find_card(seen).project_id):
        review, by = check(user, verdict, seen)
        option = "" if words["option"] is None else _option(review, words["option"])
        given = VerdictInput(verdict, seen.digest, reason=words["reason"], answer=words["answer"], option=option)
        review = give_verdict(review, given, by=by)
        refuse_if_unknowingly_last(review, seen.approvals)
    return review


def _option(review: Review, index: int) -> str:
    options: list[str] = review.detail.get("options", [])
    if index >= len(options):
        raise Invalid("unknown_option", "The question has no such option, so nothing was decided.")
    return options[index]
