"""The demo in a browser, and one address for each kind of page that it has."""

import re
import subprocess
import tempfile
from contextlib import contextmanager
from dataclasses import dataclass

from playwright.sync_api import Page

from tests.support.browsers import WIDE, chromium
from tests.support.clients import http
from tests.support.crawling import crawl
from tests.support.databases import copy_empty_database
from tests.support.mcp_apps import App
from tests.support.servers import HANDRAIL, Server, clean_environment

_TASKS = ("SUP-3", "SUP-5", "SUP-6", "SUP-9", "SUP-14")


@dataclass
class Tour:
    server: Server
    page: Page  # as the installation's admin, who is in the demo project
    stranger: Page
    faults: list

    def stops(self):
        """Yield a name, the page that may open it, and its address."""
        cookies = {cookie["name"]: cookie["value"] for cookie in self.page.context.cookies()}
        with http(self.server.url, cookies=cookies) as client:
            found = {}
            for page in crawl(client, "/", "/p/demo/tasks/SUP-5", typing="freight", most=8, most_with_a_query=1):
                if page.html.all("body"):  # not a part that htmx fetches
                    found.setdefault(page.route, page.path)
            cards = re.findall(r'id="item-[\w-]+" href="([^"]+)"', client.get("/").text)
        found |= {f"card-{number}": card for number, card in enumerate(cards, start=1)}
        found |= {f"task-{ref}": f"/p/demo/tasks/{ref}" for ref in _TASKS}
        found |= {
            "inbox-filtered": "/?kind=action&agent=nobody",
            "flood": "/p/demo/flood?agent=bookkeeper",
            "slack-account": "/accounts/notifications/slack/",
            "search-results": "/search?q=freight",
            "consent": App(self.server.url).page(),
            "not-found": "/p/demo/tasks/SUP-404",
        }
        yield from ((name, self.page, path) for name, path in found.items() if name not in ("review", "task"))
        for name in ("login/", "reset/", "link/used-up", "invitation/used-up"):
            yield name.partition("/")[0] + "-signed-out", self.stranger, f"/accounts/{name}"


@contextmanager
def _data_folder():
    with tempfile.TemporaryDirectory() as folder:
        copy_empty_database(folder)
        yield folder


@contextmanager
def tour_of_the_demo(program):
    with (
        _data_folder() as data,
        Server(clean_environment(HANDRAIL_DATA=data), "--demo") as server,
        chromium(program) as browser,
    ):
        page, stranger = (browser.new_page(base_url=server.url, viewport=WIDE) for _ in range(2))
        faults = []

        def note_message(message):
            if message.type == "error" and "status of 4" not in message.text:
                faults.append(f"{message.page.url}: {message.text}")

        for each in (page, stranger):
            each.on("console", note_message)
            each.on("pageerror", lambda error: faults.append(error))
            each.on("request", lambda sent: sent.url.startswith((server.url, "data:")) or faults.append(sent.url))
        # The demo's own admin cannot manage the installation, so those pages would be left out.
        promote = ["user", "add", "demo-admin", "--admin"]
        subprocess.run(
            [*HANDRAIL, *promote], env=clean_environment(HANDRAIL_DATA=data), check=True, capture_output=True
        )
        page.goto(server.printed(r"Open the demo.*\n\s+(\S+)"))
        page.get_by_role("button", name="Sign in").click()
        page.wait_for_url("/")
        yield Tour(server, page, stranger, faults)
        assert "Traceback" not in server.output, server.output
