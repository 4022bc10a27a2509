"""The devices on a person's Notifications page, and the service worker."""

import re
from typing import Any
from uuid import UUID

from django.conf import settings
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.cache import cache_control
from django.views.decorators.debug import sensitive_post_parameters
from django.views.decorators.http import require_safe

from handoffs.errors import Invalid, NotFound
from handrail.notifications.models import Delivery, Device, State
from handrail.notifications.push import devices, validity
from handrail.web.auth import PageRequest, page
from handrail.web.forms import Form, UnredactedField

_COOKIE_SECONDS = 400 * 24 * 3600  # the longest that browsers keep one
# The first match counts, since most browsers also give the names of others.
_BROWSERS = {
    "Edg": "Edge",
    "SamsungBrowser": "Samsung Internet",
    "Firefox|FxiOS": "Firefox",
    "Chrome|CriOS": "Chrome",
    "AppleWebKit": "Safari",
}
_SYSTEMS = {
    "iPhone": "iPhone",
    "iPad": "iPad",
    "Android": "Android",
    "Windows": "Windows",
    "Macintosh": "Mac",
    "CrOS": "ChromeOS",
    "Linux": "Linux",
}


class SubscriptionForm(Form):
    endpoint = UnredactedField(strip=True)
    p256dh = UnredactedField(strip=True)
    auth = UnredactedField(strip=True)


@require_safe
@cache_control(no_cache=True)
def service_worker(request: HttpRequest) -> HttpResponse:
    """It is served from the root, because a service worker controls only the addresses below its own."""
    source = (settings.STATICFILES_DIRS[0] / "js/service-worker.js").read_bytes()
    return HttpResponse(source, content_type="text/javascript; charset=utf-8")


@sensitive_post_parameters()
@page("GET", "POST")
def device_list(request: PageRequest) -> HttpResponse:
    """A POST adds this browser. A GET gives the list alone, which the page asks for while a test is on its way."""
    if request.method != "POST":
        return render(request, "notifications/devices.html#list", context_of(request))
    name = _name_of(request.headers.get("User-Agent", ""))
    token = devices.add(request, request.current_user.person, name=name, **SubscriptionForm(request.POST).cleaned())
    messages.success(request, "Notifications are on for this device. Send it a test.")
    response = redirect("mail_preferences")
    is_secure = settings.SESSION_COOKIE_SECURE
    response.set_cookie(devices.COOKIE, token, _COOKIE_SECONDS, secure=is_secure, httponly=True, samesite="Lax")
    return response


@page("POST")
def device(request: PageRequest, device_id: UUID) -> HttpResponse:
    found = Device.objects.filter(person=request.current_user.person, pk=device_id).first()
    if found is None:
        raise NotFound("You have no such device. It may have been removed or signed out.")
    match request.POST.get("do"):
        case "test":
            devices.send_test(found)
            messages.success(request, "A test is on its way.")
        case "remove":
            devices.remove([found])
            messages.success(request, "The device is removed.")
        case _:
            raise Invalid("unknown_action", "Nothing was changed: use one of this page's buttons.")
    return redirect("mail_preferences")


def context_of(request: PageRequest) -> dict[str, Any]:
    from handrail.notifications.push import keys

    rows = [_row(each, request) for each in validity.devices_of([request.current_user.person])]
    return {
        "devices": rows,
        "is_testing": any(row["is_testing"] for row in rows),
        "is_on_here": any(row["is_here"] for row in rows),
        "push_key": keys.public_key(),
    }


def _row(device: Device, request: PageRequest) -> dict[str, Any]:
    deliveries = Delivery.objects.filter(destination__device=device)
    tried = deliveries.filter(attempts__gt=0).exclude(state=State.SKIPPED).exclude(outcome="")
    return {
        "device": device,
        "is_here": devices.is_this_browser(device, request),
        "is_signed_in": validity.is_signed_in(device),
        "is_testing": deliveries.filter(due_at__isnull=False, reviews__isnull=True).exists(),
        "last": tried.order_by("-tried_at", "-id").first(),
    }


def _name_of(user_agent: str) -> str:
    browser, system = (
        next((name for pattern, name in table.items() if re.search(pattern, user_agent)), "")
        for table in (_BROWSERS, _SYSTEMS)
    )
    return " on ".join(filter(None, [browser or "A browser", system]))
