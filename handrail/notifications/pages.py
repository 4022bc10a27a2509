"""A project's channels and webhooks, for its admins."""

from typing import Any
from uuid import UUID

from django.conf import settings
from django.contrib import messages
from django.db.models import F
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils.crypto import salted_hmac

from handoffs.db.transaction import project_transaction
from handoffs.errors import Conflict, Invalid
from handoffs.models import Role
from handoffs.projects.roles import members
from handrail.notifications import destinations, event_types, health
from handrail.notifications.models import Cursor, Destination, Kind
from handrail.notifications.people.ways import WAYS
from handrail.notifications.transports.services import SERVICES
from handrail.web.auth import PageRequest, administered, page
from handrail.web.forms import Form, NumberField, UnredactedField, error_context
from handrail.web.forms.editing import EditForm
from handrail.web.paging import page_of

PAGE_LENGTH = 25
_LABELS = {"url": "Address", "event_types": "Events", "only_escalated": "Only those that are escalated"}
_SEE = "see where notifications go"


class DestinationForm(Form):
    """Adds or edits a channel or a webhook. `do` names the button that was pressed on a destination's page."""

    do = UnredactedField(strip=True)
    kind = UnredactedField(strip=True)
    name = UnredactedField(strip=True)
    url = UnredactedField(strip=True)
    secret = UnredactedField(strip=True)
    event_types = UnredactedField(strip=True)
    posts = UnredactedField(strip=True)
    delivery = NumberField()  # the delivery to send again; the button for all failed ones sends "failed"


@page("GET", "POST")
def channels(request: PageRequest, slug: str) -> HttpResponse:
    project, context = administered(request, slug, _SEE), dict[str, Any]()
    if request.method == "POST":
        form = DestinationForm(request.POST).cleaned()
        try:
            if form["kind"] == Kind.WEBHOOK:
                hook, secret = destinations.add_webhook(
                    project, form["url"], name=form["name"], event_types=_types(form), by=request.current_user.actor
                )
                return _show(request, hook, {"secret": secret})
            channel = destinations.add_channel(
                project,
                form["url"],
                name=form["name"],
                only_escalated=form["posts"] == "escalated",
                by=request.current_user.actor,
            )
            messages.success(request, "The channel is added. Send it a test.")
            return redirect("destination", slug, channel.pk)
        except (Invalid, Conflict) as error:
            context = error_context(error) | {"hook_form" if form["kind"] == Kind.WEBHOOK else "channel_form": form}
    rows = list(health.with_last_failure(project.destinations.filter(person=None)).order_by("created_at"))
    context |= {
        "channels": [row for row in rows if row.kind == Kind.CHANNEL],
        "webhooks": [row for row in rows if row.kind == Kind.WEBHOOK],
        "unreached": health.unreached_in(project),
        "is_full": len(rows) >= destinations.MOST,
        "most": destinations.MOST,
        "event_types": event_types.BY_SUBJECT,
        "addressless": [person for person in members(project, Role.REVIEWER) if not person.email],
        "mail_works": settings.MAIL_IS_CONFIGURED,
        "push_works": WAYS[Kind.PUSH].transport.is_set_up(),
        "has_public_url": bool(settings.PUBLIC_URL),
        "services": SERVICES,
    }
    return render(request, "notifications/channels.html", context, status=422 if "mistakes" in context else 200)


@page("GET", "POST")
def destination(request: PageRequest, slug: str, destination_id: UUID) -> HttpResponse:
    place = destinations.find(administered(request, slug, _SEE), destination_id)
    if request.method != "POST":
        return _show(request, place, {})
    form, by = DestinationForm(request.POST).cleaned(), request.current_user.actor
    try:
        if form["do"] == "replace_secret":
            replaced = "secret" not in place.unreadable
            return _show_secret(request, place, destinations.replace_secret(place, by=by), replaced=replaced)
        if form["do"] == "enter_again":
            if secret := destinations.enter_again(place, url=form["url"], secret=form["secret"], by=by):
                return _show_secret(request, place, secret, replaced=False)
            messages.success(request, "Saved. Send a test.")
            return redirect("destination", slug, place.pk)
        if form["do"] == "remove":
            destinations.remove(place, by=by)
            messages.success(request, f"The {place.kind} is removed.")
            return redirect("channels", slug)
        if form["do"] == "first_address":
            return _save_first_address(request, place, form["url"])
        if form["do"] == "save":
            return _save(request, place, form)
        messages.success(request, _act(request, place, form))
    except (Invalid, Conflict) as error:
        return _show(request, place, error_context(error) | {"entered_url": form["url"]})
    return redirect("destination", slug, place.pk)


@page("GET")
def deliveries(request: PageRequest, slug: str, destination_id: UUID) -> HttpResponse:
    """The log and the state beside the heading, which the page asks for while something is about to be sent."""
    place = destinations.find(administered(request, slug, _SEE), destination_id)
    return render(request, "notifications/log.html", _log(request, place) | {"is_update": True})


def _save(request: PageRequest, place: Destination, form: dict[str, Any]) -> HttpResponse:
    edit_form = _edit_form(request, place)
    try:
        sent: dict[str, Any] = {"name": form["name"], "event_types": _types(form)}
        if place.kind == Kind.CHANNEL:
            sent = {"name": form["name"], "only_escalated": form["posts"] == "escalated"}
        if form["url"]:
            sent["url"] = _describe_address(destinations.place_of(place.kind, form["url"]), form["url"])
        with project_transaction(place.project_id) as log:
            place = destinations.find(log.project, place.pk)
            edit_form = _edit_form(request, place)
            changes = edit_form.changes(sent)
            if "only_escalated" in changes:
                changes["event_types"] = destinations.channel_types(changes.pop("only_escalated"))
            # The field starts empty, so an address in it is meant even if it is the one that the page opened with.
            destinations.change(place, **(changes | {"url": form["url"]}), by=request.current_user.actor)
    except (Invalid, Conflict) as error:
        return _show(request, place, error_context(error) | {"form": form, "edit_form": edit_form})
    messages.success(request, "Saved. Send a test to the new address." if form["url"] else "Saved.")
    return redirect("destination", log.project.slug, place.pk)


def _save_first_address(request: PageRequest, place: Destination, url: str) -> HttpResponse:
    destinations.place_of(place.kind, url)  # `change` would take an empty address to mean no change.
    with project_transaction(place.project_id) as log:
        if destinations.find(log.project, place.pk).has_address:
            raise Conflict("has_address", f"This {place.kind} has been given an address since you opened this page.")
        destinations.change(place, name=place.name, url=url, by=request.current_user.actor)
        place = destinations.find(log.project, place.pk)
    if place.kind == Kind.WEBHOOK and not place.unreadable:
        return _show(request, place, {"secret": place.secret})
    messages.success(request, "Saved. Send it a test.")
    return redirect("destination", log.project.slug, place.pk)


def _edit_form(request: PageRequest, place: Destination) -> EditForm:
    stored = {
        "name": place.name,
        "url": _describe_address(place.place, "" if "url" in place.unreadable else place.url),
        "event_types": place.event_types,
        "only_escalated": place.event_types == destinations.channel_types(True),
    }
    return EditForm(request, stored, _LABELS)


def _describe_address(shown: str, url: str) -> str:
    """Tells two addresses apart without giving away the token that one may hold."""
    return f"{shown}, with the fingerprint {salted_hmac('destination address', url).hexdigest()[:8]}"


def _act(request: PageRequest, place: Destination, form: dict[str, Any]) -> str:
    by = request.current_user.actor
    match form["do"]:
        case "test":
            destinations.send_test(place, by=by)
            return "A test is on its way."
        case "pause" | "resume":
            destinations.set_paused(place, form["do"] == "pause", by=by)
            return f"The {place.kind} is {form['do']}d."
        case "redeliver" if request.POST.get("delivery") == "failed":
            count = destinations.redeliver(place, None, by=by)
            return f"{count} will be sent again." if count else "Nothing has failed."
        case "redeliver":
            if not destinations.redeliver(place, form["delivery"] or 0, by=by):
                raise Invalid("no_delivery", "That delivery is no longer in the log.")
            return "It will be sent again."
    raise Invalid("unknown_action", "Nothing was changed: use one of this page's buttons.")


def _types(form: dict[str, Any]) -> list[str]:
    return str(form["event_types"]).lower().replace(",", " ").split()


def _show_secret(request: PageRequest, place: Destination, secret: str, *, replaced: bool) -> HttpResponse:
    return _show(request, destinations.find(place.project, place.pk), {"secret": secret, "replaced": replaced})


def _show(request: PageRequest, place: Destination, context: dict[str, Any]) -> HttpResponse:
    form = {
        "name": place.name,
        "event_types": " ".join(place.event_types),
        "posts": "escalated" if place.event_types == destinations.channel_types(True) else "all",
    }
    editing = {"form": form, "edit_form": _edit_form(request, place), "event_types": event_types.BY_SUBJECT}
    context = editing | _log(request, place) | context
    return render(request, "notifications/destination.html", context, status=422 if "mistakes" in context else 200)


def _log(request: PageRequest, place: Destination) -> dict[str, Any]:
    has_news = Cursor.objects.filter(project=place.project_id, seq__lt=F("project__last_seq")).exists()
    listing = page_of(request, place.deliveries.order_by("-id"), PAGE_LENGTH)
    is_busy = listing.number == 1 and (any(row.due_at for row in listing) or has_news)
    # Read after the log, so that an attempt that has just ended cannot stop the polling with the old state shown.
    place.failures = Destination.objects.filter(pk=place.pk).values_list("failures", flat=True).first() or 0
    return {
        "place": place,
        "listing": listing,
        "is_busy": is_busy,
        "has_failed": destinations.failed(place).exists(),
    }
