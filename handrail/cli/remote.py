"""Calls the API of a server, for the commands that take `--url`."""

import os
import random
import time
from typing import TYPE_CHECKING, Any

from handoffs.errors import Invalid, Unreadable
from handrail.cli.setup import say

if TYPE_CHECKING:
    from requests import Response

_ASK = "Is that the address of a Handrail server?"
_NOTHING_WAS_DONE = ("busy", "rate_limited")  # so the request can be sent again, even without an idempotency key
_RETRY_FOR = 90  # seconds, which outlasts the rate limit's minute


def call(url: str, method: str, path: str, *, content_type: str = "application/yaml", **options: Any) -> "Response":
    """Send a request with the key in HANDRAIL_KEY, and raise a refusal unless the answer is 200."""
    deadline = time.monotonic() + _RETRY_FOR
    while (response := _send(url, method, path, content_type, options)).status_code != 200:
        answer, asked_for = _object_in(response), response.headers.get("Retry-After", "")
        rest = int(asked_for) + random.uniform(0, 1) if asked_for.isdecimal() else _RETRY_FOR
        if answer.get("code") not in _NOTHING_WAS_DONE or time.monotonic() + rest > deadline:
            message = f"{url} answered {response.status_code}. {answer.get('detail', _ASK)}"
            raise Invalid(str(answer.get("code", "refused")), message, problems=answer.get("problems", []))
        say(f"The server is busy. Trying again in {rest:.0f} s.")
        time.sleep(rest)
    return response


def _send(url: str, method: str, path: str, content_type: str, options: dict[str, Any]) -> "Response":
    import requests

    if not (key := os.environ.get("HANDRAIL_KEY", "").strip()) or not (key.isascii() and key.isprintable()):
        raise Invalid("key_required", "Set HANDRAIL_KEY to a key of the project.")
    try:
        return requests.request(
            method,
            f"{url.rstrip('/').removesuffix('/api/v1')}/api/v1{path}",
            headers={"Authorization": f"Bearer {key}", "Content-Type": content_type},
            timeout=(10, 600),
            allow_redirects=False,
            **options,
        )
    except (requests.RequestException, ValueError) as error:
        raise Unreadable("unreachable", f"Cannot ask {url}: {error}") from None


def call_for_json(url: str, method: str, path: str, *, having: set[str], **options: Any) -> dict[str, Any]:
    answer = _object_in(call(url, method, path, **options))
    if not answer.keys() >= having:
        raise not_handrail(url)
    return answer


def not_handrail(url: str) -> Invalid:
    return Invalid("refused", f"{url} answered 200. {_ASK}")


def _object_in(response: "Response") -> dict[str, Any]:
    try:
        answer = response.json() if "json" in response.headers.get("Content-Type", "") else None
    except ValueError:
        return {}
    return answer if isinstance(answer, dict) else {}
