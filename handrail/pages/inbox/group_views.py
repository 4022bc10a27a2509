"""The pages of a group of like cards and of a flood, and the verdicts that are given on them."""

from collections.abc import Callable
from typing import Any
from uuid import UUID

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django_htmx.http import HttpResponseClientRedirect

from decisions.models import Review
from decisions.reviews.flood_rejection import reject_all
from decisions.reviews.many_verdicts import Item, give_verdicts
from decisions.reviews.verdicts import VerdictInput
from handoffs.errors import Invalid, Refused
from handoffs.models import Project, Role
from handoffs.projects.roles import require_role
from handoffs.text import fold
from handrail.pages.inbox import groups, rows
from handrail.pages.inbox.queue import Filters, Waiting
from handrail.pages.inbox.views import queue_context, show_pane
from handrail.rendering.text import counted
from handrail.web.auth import PageRequest, page
from handrail.web.errors.problems import status_of
from handrail.web.forms import FORM_ERRORS, Form, ListField, NumberField, ReasonForm, StringField, UnredactedField

Pane = dict[str, Any] | None


class PlaceForm(Form):
    of = UnredactedField()  # the agent whose flood the group is part of
    agent = UnredactedField()
    start = NumberField()
    # For a live update: the last event that the open pane covers, and how many cards it stands for.
    shown = NumberField()
    size = NumberField()


class ChoiceForm(ReasonForm):
    verdict = StringField()
    chosen = ListField()


class RejectionForm(ReasonForm):
    shown = NumberField()


@page("GET", "POST")
def group(request: PageRequest, slug: str, likeness: str) -> HttpResponse:
    current_user, place = request.current_user, PlaceForm(request.GET).cleaned()
    project, filters, agent = current_user.enter(slug), Filters.in_address(request), fold(place["of"])
    notice, status = _decide_chosen(request, project) if request.method == "POST" else ({}, 200)
    folded = rows.waiting_rows(current_user, filters)
    members = rows.members_of(folded, project.pk, likeness, agent)
    if request.method == "POST" and not notice:
        return redirect(request.get_full_path() if members else reverse("inbox") + filters.query)

    def pane() -> Pane:
        return groups.group_pane(project, members, current_user, filters, agent=agent, start=place["start"] or 0)

    return _respond(request, filters, folded, members, pane, notice, status)


def _decide_chosen(request: PageRequest, project: Project) -> tuple[dict[str, Any], int]:
    """Give the verdicts. If any was refused, return the context that says so, and the page's status."""
    require_role(project, request.current_user.held[project], Role.REVIEWER, "give a verdict")
    try:
        given = ChoiceForm(request.POST).cleaned()
        chosen = _read_choices(given)
        results = give_verdicts(project, list(chosen.values()), by=request.current_user.actor)
    except FORM_ERRORS as error:
        return _notice(request, error.message), status_of(error)
    decided = [each for each in results if isinstance(each, Review)]
    waiting = sum(card.is_open for card in decided)
    done = f"{'Approved' if given['verdict'] == 'approve' else 'Rejected'} {counted(len(decided), 'request')}."
    done += f" More approvals are needed for {waiting:,}." if waiting else ""
    refusals = {pk: each for pk, each in zip(chosen, results, strict=True) if isinstance(each, Refused)}
    if not refusals:
        messages.success(request, done)
        return {}, 200
    cards = project.reviews.filter(pk__in=refusals).only("title", "project").order_by("seq")
    notice = _notice(request, f"{done} Nothing was decided for {len(refusals):,}.")
    # A page that reports a write must count as a success, so that sending its form again does not repeat the write.
    status = 200 if decided else status_of(next(iter(refusals.values())))
    return notice | {"refusals": [(card, refusals[card.pk].message) for card in cards]}, status


def _read_choices(given: dict[str, Any]) -> dict[UUID, Item | Refused]:
    verdict, reason = given["verdict"], given["reason"]
    if verdict not in ("approve", "reject"):
        raise Invalid("unknown_verdict", "Approve or reject the rows that you chose.")
    if verdict == "reject" and not reason:
        raise Invalid("reason_required", "Give a reason for rejecting: it is what the agents will work from.")
    chosen: dict[UUID, Item | Refused] = {}
    # The checkbox of a whole section sends the choices of all its rows, separated by spaces.
    for choice in " ".join(given["chosen"] or ()).split():
        named, _, shown = choice.partition(":")
        digest, _, mark = shown.partition(":")
        try:
            pk = UUID(named)
        except ValueError:
            raise Invalid("bad_choice", "A chosen row could not be read. Nothing was decided: choose again.") from None
        if verdict == "approve" and mark == groups.NOT_WHOLE:
            chosen[pk] = Invalid("not_shown", "The table did not show all of it. Open its card to approve it.")
        else:
            chosen[pk] = Item(pk, VerdictInput(verdict, digest, reason if verdict == "reject" else ""))
    if not chosen:
        raise Invalid("nothing_chosen", "Choose the rows to decide first.")
    return chosen


@page("GET", "POST")
def flood(request: PageRequest, slug: str) -> HttpResponse:
    current_user = request.current_user
    project, agent = current_user.enter(slug), fold(PlaceForm(request.GET).cleaned()["agent"])
    notice, status = {}, 200
    if request.method == "POST":
        try:
            given = RejectionForm(request.POST).cleaned()
            said = {"shown_seq": given["shown"] or 0, "reason": given["reason"]}
            is_done = reject_all(project, agent, by=current_user.actor, **said)
        except FORM_ERRORS as error:
            notice, status = _notice(request, error.message), status_of(error)
        else:
            messages.success(request, "Rejected them." if is_done else "They are being rejected. You can go on.")
            return redirect("inbox")
    # "Reject all" goes by the agent alone, so no filter may narrow what this page counts.
    folded = rows.waiting_rows(current_user, Filters())
    members = rows.cards_of(folded, project.pk, agent)
    return _respond(
        request, Filters(), folded, members, lambda: groups.flood_pane(project, members, current_user), notice, status
    )


def _notice(request: PageRequest, text: str) -> dict[str, Any]:
    return {"notice": text, "reason": request.POST.get("reason", "")}


def _respond(
    request: PageRequest,
    filters: Filters,
    folded: rows.Folded,
    members: list[Waiting],
    pane: Callable[[], Pane],
    notice: dict[str, Any],
    status: int,
) -> HttpResponse:
    """Draw the page, only its pane, or the live update. An update never changes which cards the pane stands for."""
    place = PlaceForm(request.GET).cleaned()
    if request.method != "POST" and place["shown"] is not None:
        arrived = sum(seq > place["shown"] for _, seq, _, _ in members)
        gone = max((place["size"] or 0) - (len(members) - arrived), 0)
        news = {"arrived": arrived, "gone": gone, "address": f"{request.path}?{_without(request, 'shown', 'size')}"}
        context = queue_context(request, filters, folded, members[0] if members else None)
        return render(request, "inbox/inbox.html#group_update", context | {"news": news})
    if (found := pane()) is None and not notice:
        inbox = reverse("inbox") + filters.query
        return HttpResponseClientRedirect(inbox) if request.htmx.target == "card" else redirect(inbox)
    if found and request.htmx.target == "card":
        return render(request, "inbox/inbox.html#card", {"pane": found, "filters": filters})
    context = queue_context(request, filters, folded, members[0] if members else None)
    return show_pane(request, context | notice | {"pane": found, "card_was_asked_for": True}, status=status)


def _without(request: PageRequest, *names: str) -> str:
    query = request.GET.copy()
    for name in names:
        query.pop(name, None)
    return query.urlencode()
