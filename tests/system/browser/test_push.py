"""Push notifications from a real server to the real service worker.

Chromium would subscribe at Google's push service, so `PushManager` is replaced by one that hands out the stand-in's
subscription. What the stand-in receives is decrypted, and given to the worker through the DevTools protocol.
"""

import json
import time

import pytest
from django.conf import settings
from playwright.sync_api import expect

from handrail.notifications.models import Device, Preference
from tests.support.browsers import press
from tests.support.clients import session_of
from tests.support.push import PAGE, push_service
from tests.support.servers import Server

PUSH_MANAGER = """if (window.PushManager) {
  const made = { toJSON: () => (%s), unsubscribe: async () => localStorage.removeItem("subscribed") };
  PushManager.prototype.getSubscription = async () => localStorage.subscribed ? made : null;
  PushManager.prototype.subscribe = async (options) => (localStorage.subscribed = options.applicationServerKey, made);
}
Navigator.prototype.setAppBadge = async (count) => { window.badge = count; };"""
SHOWN = "async () => (await registration.getNotifications()).map(({ title, body }) => [title, body])"
# No protocol can press a notification, and a browser lets only a real press open a window, so that call is recorded.
TAP = """async () => {
  const [notification] = await registration.getNotifications();
  let work, opened;
  clients.openWindow = async (url) => { opened = url; };
  const event = new NotificationEvent("notificationclick", { notification });
  event.waitUntil = (promise) => work = promise;
  dispatchEvent(event);
  await work;
  return opened;
}"""


@pytest.fixture
def service():
    with push_service() as running:
        yield running
    assert running.faults == []


@pytest.fixture
def server(_running, environment, service):
    """A server that may reach the stand-in. The shared one may not, and would take its deliveries."""
    while _running:
        _running.pop().stop()
    with Server(environment | {"HANDRAIL_ALLOWED_DESTINATIONS": service.host}) as running:
        yield running


def subscribe_at(context, subscription):
    keys = {name: subscription.fields[name] for name in ("p256dh", "auth")}
    context.add_init_script(PUSH_MANAGER % json.dumps({"endpoint": subscription.fields["endpoint"], "keys": keys}))


def until(page, found):
    deadline = time.monotonic() + 20
    while not (result := found()):
        assert time.monotonic() < deadline
        page.wait_for_timeout(20)
    return result


@pytest.mark.parametrize("engine", ["full-chromium"])
def test_a_card_is_shown_by_the_worker_and_a_tap_opens_it(visit, server, service, agent, reviewer):
    page = visit(reviewer, "/", expected=["status of 503", "net::ERR"], timezone_id="Europe/Lisbon")
    context, phone = page.context, service.subscribe()
    assert context.service_workers == []
    subscribe_at(context, phone)
    context.grant_permissions(["notifications"])
    devtools, registrations = context.new_cdp_session(page), []
    devtools.on("ServiceWorker.workerRegistrationUpdated", lambda news: registrations.extend(news["registrations"]))
    devtools.send("ServiceWorker.enable")

    page.goto(PAGE)
    press(page, "Turn on notifications here")
    expect(page.locator("#devices")).to_contain_text("This device")
    expect(page.locator("#turn-on")).to_be_hidden()
    phone.server_key = page.evaluate("localStorage.subscribed")
    [worker] = until(page, lambda: context.service_workers)

    def deliver(push):
        worker.evaluate("() => { self.badge = null; navigator.setAppBadge = async (count) => self.badge = count; }")
        address = {"origin": server.url, "registrationId": until(page, lambda: registrations)[0]["registrationId"]}
        devtools.send("ServiceWorker.deliverPushMessage", address | {"data": push.text})
        # The badge is set once the notification is shown.
        until(page, lambda: worker.evaluate("self.badge") == 1)

    card = f"{server.url}/reviews/{agent.hand_off(action='Draft clause 4')['review']['id']}"
    until(page, lambda: page.evaluate("window.badge") == 1)
    [push] = until(page, phone.take)
    deliver(push)
    assert worker.evaluate(SHOWN) == [["A review waits", "Open Handrail to decide."]]
    assert worker.evaluate(TAP) is None
    expect(page).to_have_url(card)
    expect(page.locator(".ask")).to_contain_text("Draft clause 4")
    until(page, lambda: worker.evaluate(SHOWN) == [])
    assert (len(context.pages), worker.evaluate("caches.keys()")) == (1, [])

    page.goto("about:blank")
    until(page, lambda: worker.evaluate("async () => !(await clients.matchAll()).length"))
    deliver(push)
    assert worker.evaluate(TAP) == card

    page.goto(PAGE)
    page.get_by_label("Hold my notifications").check()
    expect(page.get_by_label("Time zone")).to_have_value("Europe/Lisbon")
    press(page, "Save")
    expect(page.locator(".toasts")).to_contain_text("Your choices are saved")
    assert Preference.objects.get().time_zone == "Europe/Lisbon"

    page.get_by_role("button", name="Sign out").click()
    page.wait_for_url("**/accounts/login/")
    until(page, lambda: page.evaluate("!localStorage.subscribed"))
    assert not Device.objects.exists()

    assert "Traceback" not in server.output
    server.stop()
    page.goto(card)
    expect(page.get_by_role("heading")).to_have_text("Handrail cannot be reached")


@pytest.mark.long
@pytest.mark.parametrize("engine", ["full-chromium"])
def test_the_browser_itself_unsubscribes_when_someone_else_uses_it(visit, server, service, reviewer, approver):
    page = visit(reviewer)
    subscribe_at(page.context, service.subscribe())
    page.context.grant_permissions([])
    page.goto(PAGE)
    press(page, "Turn on notifications here")
    expect(page.get_by_role("alert").filter(visible=True)).to_contain_text("not allowed for this site")

    page.context.grant_permissions(["notifications"])
    press(page, "Turn on notifications here")
    expect(page.locator("#devices")).to_contain_text("This device")
    cookie = {"name": settings.SESSION_COOKIE_NAME, "value": session_of(approver.person), "url": server.url}
    page.context.add_cookies([cookie])
    page.goto("/")
    until(page, lambda: page.evaluate("!localStorage.subscribed"))
