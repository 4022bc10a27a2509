import os
import re
from contextlib import ExitStack, contextmanager

import pytest
from django.db import connections
from playwright.sync_api import expect, sync_playwright

from tests.support import programs

expect.set_options(timeout=15_000)

WIDE, PHONE = {"width": 1440, "height": 860}, {"width": 360, "height": 780}
_QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
# Playwright's profile for Firefox already switches off updates, Safe Browsing and the sending of telemetry.
_QUIET_FIREFOX = {
    "toolkit.telemetry.enabled": False,
    "toolkit.telemetry.unified": False,
    "app.normandy.enabled": False,
    "browser.region.network.url": "",
    "dom.push.connection.enabled": False,
    "extensions.systemAddon.update.enabled": False,
    "network.captive-portal-service.enabled": False,
    "network.dns.disablePrefetch": True,
    "network.trr.mode": 5,  # no DNS over HTTPS
    "network.dns.disabled": True,  # for whatever has no switch; the tests use only 127.0.0.1
    "network.proxy.type": 0,
    "services.settings.server": "data:,#remote-settings-dummy/v1",
}
# Like headless Chromium: a mouse that can hover (2 is a fine pointer, 4 is hovering), and scrollbars that take no room.
_LIKE_A_DESKTOP = {"ui.primaryPointerCapabilities": 6, "ui.allPointerCapabilities": 6, "ui.useOverlayScrollbars": 1}


def launch_chromium(playwright, path):
    return playwright.chromium.launch(executable_path=path, args=_QUIET)


def launch_full_chromium(playwright, path):
    """It has a client for Google's push service, so it is given no way to find any host but this machine."""
    isolated = ["--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
    return playwright.chromium.launch(executable_path=path, args=[*_QUIET, *isolated])


def launch_firefox(playwright, path):
    """Mozilla's own build, which Playwright drives through WebDriver BiDi when the channel is `moz-firefox`."""
    # Without the first variable, a release build ignores `services.settings.server`.
    variables = {**os.environ, "MOZ_REMOTE_SETTINGS_DEVTOOLS": "1", "MOZ_DISABLE_NONLOCAL_CONNECTIONS": "1"}
    return playwright.firefox.launch(
        channel="moz-firefox", executable_path=path, firefox_user_prefs=_QUIET_FIREFOX | _LIKE_A_DESKTOP, env=variables
    )


@contextmanager
def chromium(path):
    with sync_playwright() as playwright, launch_chromium(playwright, path) as browser:
        yield browser


class Browsers:
    """Starts each browser at its first use, and keeps it until `close`."""

    ENGINES = {
        "chromium": (launch_chromium, "chromium"),
        "full-chromium": (launch_full_chromium, "full-chromium"),
        "firefox": (launch_firefox, "firefox-esr"),
    }

    def __init__(self):
        self._running, self._playwright, self._started = ExitStack(), None, {}

    def get(self, engine):
        launch, package = self.ENGINES[engine]
        path = programs.need(package)
        if self._playwright is None:
            # Playwright keeps an event loop on this thread. Django opens separate connections while one runs.
            self._running.enter_context(pytest.MonkeyPatch.context()).setenv("DJANGO_ALLOW_ASYNC_UNSAFE", "true")
            self._playwright = self._running.enter_context(sync_playwright())
            self._running.callback(connections.close_all)
        if engine not in self._started:
            self._started[engine] = self._running.enter_context(launch(self._playwright, path))
        return self._started[engine]

    def close(self):
        self._playwright, self._started = None, {}
        self._running.close()


BROWSERS = Browsers()


def press(scope, name):
    scope.locator("button, summary, a.button").filter(
        has_text=re.compile(rf"^\s*{re.escape(name)}\s*$"), visible=True
    ).click()


def ready(page):
    """Wait until the card takes a verdict: one that has just appeared does not."""
    expect(page.locator("button[aria-disabled], .htmx-request")).to_have_count(0)


def open_card(page, text):
    page.locator("#items a", has_text=text).click()
    expect(page.locator(".ask")).to_contain_text(text)
