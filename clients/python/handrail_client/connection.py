"""One request, tried again under one idempotency key until it has an answer."""

import json
import logging
import math
import os
import random
import re
import time
import uuid
from collections.abc import Callable, Mapping
from email.utils import parsedate_to_datetime
from typing import Any
from urllib.parse import quote

import httpx

from handrail_client.context import checked
from handrail_client.errors import NotConfigured, Refused, Unreachable
from handrail_client.flows import Flow, Sleep
from handrail_client.records import Json
from handrail_client.values import as_json

log = logging.getLogger("handrail_client")
# Well under the minute after which proxies tend to hang up.
LONGEST_POLL = 25.0
ANSWER_WITHIN = 15.0
MOST_JITTER = 5.0


class Connection:
    def __init__(
        self,
        url: str | None = None,
        key: str | None = None,
        *,
        agent: str = "",
        retry_for: float = 30,
        context: bool | int = True,
    ) -> None:
        """`agent` is the default sender. A request is tried again for `retry_for` seconds.

        `context` limits the `run.context` that a request is given: a number of characters, or False for none.
        """
        self.url = _address(os.environ.get("HANDRAIL_URL", "") if url is None else url)
        self._key = (os.environ.get("HANDRAIL_KEY", "") if key is None else key).strip()
        if not self._key:
            raise NotConfigured("Set HANDRAIL_KEY to an agent key. `handrail key add --project SLUG` makes one.")
        if not re.fullmatch("[!-~]+", self._key):
            raise NotConfigured("HANDRAIL_KEY holds a space or a character that no key has. Copy it again.")
        self.agent, self.retry_for, self.context = agent, retry_for, checked(context)
        # Actions that this client started and has not seen succeed, so that asking again finds the same one.
        self._unsettled: dict[str, str] = {}

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.url!r})"


def segment(name: object) -> str:
    # Dots too: a ref such as `..` must not be read as a step in the path.
    if not str(name).strip():
        raise ValueError("A task, id, namespace or key cannot be empty.")
    return quote(str(name), safe="").replace(".", "%2E")


def request(
    to: Connection,
    method: str,
    path: str,
    body: Any = None,
    *,
    params: Mapping[str, Any] | None = None,
    key: str = "",
    content_type: str = "application/json",
    retry_for: float | None = None,
    answer_within: float = ANSWER_WITHIN,
    is_download: bool = False,
) -> Flow[Any]:
    """Give the answer's JSON or Markdown, or for a download the response. Or raise `Refused` or `Unreachable`."""
    headers = {"Authorization": f"Bearer {to._key}", "User-Agent": "handrail-client-python"}
    if method != "GET":
        headers |= {"Idempotency-Key": quote(key, safe=":/") or uuid.uuid4().hex, "Content-Type": content_type}
    content = body if body is None or isinstance(body, bytes) else json.dumps(as_json(body)).encode()
    query = {name: value for name, value in (params or {}).items() if value not in (None, "")}
    deadline, pause = time.monotonic() + (to.retry_for if retry_for is None else retry_for), 0.1
    timeout = httpx.Timeout(answer_within, connect=min(answer_within, 5)).as_dict()
    while True:
        asked_for = 0.0
        try:
            response: httpx.Response = yield httpx.Request(
                method,
                f"{to.url}/api/v1{path}",
                params=query,
                headers=headers,
                content=content,
                extensions={"timeout": timeout},
            )
        except httpx.RequestError as error:
            cause = str(error) or type(error).__name__
        else:
            if response.status_code < 500 and response.status_code not in (408, 429):
                return response if is_download and response.is_success else _read(response, to)
            cause, asked_for = f"it answered {response.status_code}", _retry_after(response)
        left = deadline - time.monotonic()
        if left <= asked_for:
            wish = f", and asked for {asked_for:.0f} s of rest" if asked_for else ""
            raise Unreachable(f"Handrail cannot be reached at {to.url}: {cause.rstrip('.')}{wish}.", asked_for)
        log.log(logging.WARNING if 1 < pause < 2 else logging.DEBUG, "Still trying to reach %s: %s", to.url, cause)
        yield Sleep(min(left, max(with_jitter(asked_for), pause * random.uniform(0.5, 1))))
        pause = min(pause * 2, 3)


def with_jitter(seconds: float) -> float:
    """Lengthen a wait at random, so that clients that were refused together do not all come back together."""
    return seconds + random.uniform(0, min(seconds, MOST_JITTER))


def countdown(timeout: float | None) -> Callable[[], float]:
    """Return a function that gives the seconds left, so that several waits can share one `timeout`."""
    deadline = time.monotonic() + (math.inf if timeout is None else timeout)
    return lambda: max(deadline - time.monotonic(), 0)


def poll(to: Connection, path: str, waits: Callable[[Json], bool], timeout: float | None, **params: str) -> Flow[Json]:
    """Ask until it no longer `waits`, or the time is up. An outage is waited out like anything else."""
    deadline = time.monotonic() + (math.inf if timeout is None else timeout)
    while True:
        began = time.monotonic()
        left = max(deadline - began, 0)
        wait = min(left, LONGEST_POLL)
        try:
            answer: Json = yield from request(
                to,
                "GET",
                path,
                params={"wait": f"{wait:.3f}", **params},
                retry_for=0,
                answer_within=wait + ANSWER_WITHIN,
            )
        except Unreachable as error:
            yield Sleep(min(max(deadline - time.monotonic(), 0), with_jitter(max(0.2, error.retry_after))))
            if time.monotonic() >= deadline and error.retry_after:
                raise
            # Without `wait`, so that a server that is back late cannot hold the answer past the deadline.
            answer = yield from request(to, "GET", path, retry_for=max(deadline - time.monotonic(), 0))
        if not waits(answer) or time.monotonic() >= deadline:
            return answer
        # A stopping server answers at once.
        yield Sleep(max(began + 0.2 - time.monotonic(), 0))


def pages(to: Connection, path: str, params: Mapping[str, Any], **options: Any) -> Flow[list[Json]]:
    items: list[Json] = []
    cursor = None
    while True:
        page = yield from request(to, "GET", path, params={**params, "limit": 500, "cursor": cursor}, **options)
        items += page["items"]
        if not (cursor := page["next"]):
            return items


def _read(response: httpx.Response, to: Connection) -> Any:
    media_type = response.headers.get("Content-Type", "").partition(";")[0].strip()
    if response.is_success and media_type == "text/markdown":
        return response.text
    try:
        answer = response.json()
    except ValueError:
        answer = None
    if isinstance(answer, dict) and response.is_success:
        return answer
    if isinstance(answer, dict) and "code" in answer:
        raise Refused(response.status_code, answer)
    moved = f", pointing to {response.headers['Location']}" if "Location" in response.headers else ""
    detail = f"{to.url} answered {response.status_code}{moved}, and not as Handrail does. Check HANDRAIL_URL."
    raise Refused(response.status_code, {"code": "not_handrail", "detail": detail})


def _retry_after(response: httpx.Response) -> float:
    said = response.headers.get("Retry-After", "").strip()
    if re.fullmatch(r"[0-9]{1,9}(\.[0-9]+)?", said):
        return float(said)
    try:
        return max(float(parsedate_to_datetime(said).timestamp()) - time.time(), 0)
    except (ValueError, OverflowError):
        return 0


def _address(text: str) -> str:
    address = text.strip().rstrip("/").removesuffix("/api/v1")
    try:
        url = httpx.URL(address)
    except httpx.InvalidURL:
        url = httpx.URL()
    if url.scheme not in ("http", "https") or not url.host or url.userinfo or url.query or url.fragment:
        raise NotConfigured("Set HANDRAIL_URL to the server's address alone, such as http://127.0.0.1:8000.")
    return address
