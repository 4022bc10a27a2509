"""The view that takes a verdict from a card and moves on to the next card."""

from uuid import UUID

from django.contrib import messages
from django.http import HttpResponse
from django.urls import reverse

from decisions.models import Review, ReviewKind
from decisions.reviews.verdicts import give_verdict, refuse_if_unknowingly_last
from handoffs.db.transaction import deferred_transaction
from handoffs.errors import Conflict, Forbidden, Invalid, Unreadable
from handoffs.text import shorten
from handrail.pages.inbox import rows
from handrail.pages.inbox.forms import VerdictForm, drafts_context
from handrail.pages.inbox.history import label_of
from handrail.pages.inbox.queue import Filters, listed
from handrail.pages.inbox.views import find_review, show
from handrail.web.auth import PageRequest, page
from handrail.web.errors.problems import status_of
from handrail.web.forms import go_back
from handrail.web.links import path_of
from handrail.web.titles import allowed_title


@page("POST")
def verdict(request: PageRequest, review_id: UUID) -> HttpResponse:
    review, filters = find_review(request, review_id), Filters.of(request)
    verdict_form = VerdictForm(request.POST)
    try:
        judgement = verdict_form.as_verdict(review)
        before = rows.waiting_rows(request.current_user, filters)
        with deferred_transaction(review.project_id):
            judged = give_verdict(review, judgement, by=request.current_user.actor)
            refuse_if_unknowingly_last(judged, verdict_form.cleaned()["approvals_shown"])
    except (Conflict, Forbidden, Invalid, Unreadable) as error:
        shown = _what_waits_now(find_review(request, review_id))
        # What was typed for one card is never filled in on another.
        form = request.POST if shown.pk == review.pk else {}
        is_filled_in = shown.is_open and form and error.code != "bad_comments"
        context = {
            "notice": error.message,
            "form": form,
            "unsent": "" if is_filled_in else verdict_form.typed_words(),
            **drafts_context(shown, verdict_form.drafts() if form else []),
        }
        response = show(request, shown, context, status=status_of(error))
        response["HX-Push-Url"] = reverse("review", args=[shown.pk]) + filters.query
        return response
    done = "It needs more approvals" if judged.is_open else label_of(judgement.verdict, review).text
    done += " as edited" if judged.edit and not judged.is_open and judgement.verdict == "approve" else ""
    done += ", with a standing approval" if judgement.standing else ""
    messages.success(request, f"{done}: {shorten(allowed_title(judged), 140)}")
    return go_back(request, _following(request, review, filters, before))


def _following(request: PageRequest, settled: Review, filters: Filters, was: rows.Folded) -> str:
    """Return the address of the next card of the same row, or else of the next row down, or else of the first."""
    current_user, card = request.current_user, rows.as_waiting(settled)
    if not (now := rows.waiting_rows(current_user, filters)):
        return reverse("inbox") + filters.query
    keys, waiting, own = list(was), set().union(*now.values()), rows.key_of(card, was)
    if own and card in was[own]:
        place = was[own].index(card)
        if beside := next((each for each in was[own][place + 1 :] + was[own][:place] if each in waiting), None):
            return path_of(listed([beside], current_user)[beside[:2]], settled.project) + filters.query
    below = (each for key in (keys[keys.index(own) + 1 :] if own else ()) for each in was[key] if each in waiting)
    following = next((rows.key_of(each, now) for each in below), None) or next(iter(now))
    return rows.load(now, [following], current_user)[0].address(filters)


def _what_waits_now(review: Review) -> Review:
    """Return the card of the transfer that superseded this review's handoff, or else the review itself."""
    handoff = review.handoff if review.kind == ReviewKind.HANDOFF else None
    while handoff and handoff.superseded_by:
        handoff = handoff.task.handoffs.get(pk=handoff.superseded_by)
    if handoff is None:
        return review
    cards = review.project.reviews
    own = (
        cards.filter(pk=handoff.held_by) if handoff.held_by else cards.filter(kind=ReviewKind.HANDOFF, handoff=handoff)
    )
    return own.first() or review
