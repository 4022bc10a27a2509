import pytest
from django.conf import settings

from tests.support.browsers import BROWSERS
from tests.support.clients import session_of


@pytest.fixture
def visit(server, engine):
    """Open a page in a browser, as a person. A script error, or a request to another host, fails the test."""
    browser, faults, allowed = BROWSERS.get(engine), [], ["status of 4"]

    def note_message(message):
        if message.type == "error" and not any(words in message.text for words in allowed):
            faults.append(message.text)

    def note_request(request):
        if not request.url.startswith((server.url, "data:")):
            faults.append(request.url)

    def visit(who, path="/", expected=(), **options):
        allowed.extend(expected)
        context = browser.new_context(base_url=server.url, **options)
        if who:
            cookie = {"name": settings.SESSION_COOKIE_NAME, "value": session_of(who.person), "url": server.url}
            context.add_cookies([cookie])
        context.on("console", note_message)
        context.on("weberror", lambda found: faults.append(found.error))
        context.on("dialog", lambda dialog: faults.append(dialog.message))
        context.on("request", note_request)
        page = context.new_page()
        page.goto(path)
        return page

    yield visit
    for context in browser.contexts:
        context.close()
    assert faults == []
