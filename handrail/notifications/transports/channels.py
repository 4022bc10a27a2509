"""Posts to a chat channel. Apprise builds the service's request, and `outgoing` sends it."""

import sys
from collections.abc import Callable
from contextvars import ContextVar
from dataclasses import dataclass
from functools import partialmethod
from io import BytesIO
from typing import Any

from handoffs.errors import Invalid
from handrail.notifications.models import Delivery
from handrail.notifications.transports import services
from handrail.notifications.transports.outcomes import Undelivered
from handrail.notifications.wording import messages, pause_news
from handrail.notifications.wording.escaping import escape_for_message

LONGEST = 900  # Teams, Rocket.Chat and Pushover take about 1,000 characters


@dataclass
class _Attempt:
    deadline: float
    requests: int = 0
    failure: Undelivered | None = None


_attempt: ContextVar[_Attempt] = ContextVar("attempt")


class _GuardedRequests:
    """Replaces `requests` inside an Apprise plugin, since Apprise cannot be given a session.

    It offers only what the listed plugins use, so a plugin that tries to send in another way fails.
    """

    def __init__(self) -> None:
        import requests

        self.codes, self.RequestException = requests.codes, requests.RequestException

    def request(self, method: str, url: str, **options: Any) -> Any:
        import requests

        from handrail.notifications.transports import outgoing

        attempt = _attempt.get()
        given = {name: options.get(name) for name in ("headers", "params", "data", "json", "auth")}
        asked = requests.Request(method, url, **given).prepare()
        body = asked.body.encode() if isinstance(asked.body, str) else asked.body
        assert body is None or isinstance(body, bytes)
        headers = {name: str(value) for name, value in asked.headers.items()}
        attempt.requests += 1
        try:
            reply = outgoing.request(method.upper(), str(asked.url), headers, body, deadline=attempt.deadline)
        except Undelivered as failure:
            attempt.failure = failure
            raise requests.ConnectionError from None
        response = requests.Response()
        response.status_code, response.raw = reply.status, BytesIO(reply.body)
        return response

    get = partialmethod(request, "GET")
    post = partialmethod(request, "POST")


def prepare(delivery: Delivery) -> Callable[[float], str]:
    project = delivery.destination.project
    try:
        service, sender = services.read(delivery.destination.url)
    except Invalid as refusal:
        raise Undelivered(refusal.message, final=True) from None
    if delivery.is_test:
        title = f"A test from {escape_for_message(project.name, 60)}"
        body = f"Reviews that wait will be posted here.\n\n{_link(service, messages.inbox_link())}"
    elif delivery.event_type in pause_news.TYPES:
        title, text = pause_news.wording(delivery)
        body = f"{text}\n\n{_link(service, pause_news.link(project))}"
    else:
        items = messages.still_waiting(delivery)
        title, body = messages.heading(items, project), _listing(items, delivery, service)
    return lambda deadline: _post(sender, title, body, deadline)


def _listing(items: list[messages.Item], delivery: Delivery, service: services.Service) -> str:
    project = delivery.destination.project
    inbox = _link(service, messages.inbox_link())
    shown: list[str] = []
    for item in items:
        entry = f"{item.facts}\n{item.ask(160)}\n{_link(service, item.link(project))}"
        if shown and len("\n\n".join([*shown, entry, inbox])) > LONGEST - 100:
            shown.append(f"{len(items) - len(shown)} more in the inbox: {inbox}")
            break
        shown.append(entry)
    return "\n\n".join(shown)


def _link(service: services.Service, url: str) -> str:
    return url if service.links_itself else f"[Open in Handrail]({url})"


def _post(sender: Any, title: str, body: str, deadline: float) -> str:
    vars(sys.modules[type(sender).__module__])["requests"] = _GuardedRequests()
    attempt = _Attempt(deadline)
    _attempt.set(attempt)
    took = sender.notify(body=body, title=title)
    if attempt.failure:
        raise attempt.failure
    if not (took and attempt.requests):
        raise Undelivered("The service did not take it. Check the token and the channel in its address.")
    return "The service took it."
