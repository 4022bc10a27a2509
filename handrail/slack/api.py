"""Calls to Slack's Web API. Importing this module loads Slack's SDK."""

import logging
from http.client import HTTPException
from typing import Any, cast
from urllib.parse import urlsplit

from django.conf import settings
from slack_sdk import WebClient
from slack_sdk.errors import SlackApiError, SlackClientError

TIMEOUT = 8
# Slack would otherwise look for names and addresses in a message's fallback text, and fetch previews of them.
AS_TEXT = {"parse": "none", "link_names": False, "mrkdwn": False, "unfurl_links": False, "unfurl_media": False}

# The SDK logs every failed try, and quotes replies. Handrail reports a failure once, in its own words.
SDK_LOGGER = logging.Logger("slack_sdk", logging.CRITICAL)

_BAD_TOKEN = ("invalid_auth", "not_authed", "token_revoked", "token_expired", "account_inactive")
_OUTAGE = ("unreachable", "internal_error", "fatal_error", "service_unavailable", "request_timeout")
_WORDS = {
    **dict.fromkeys(_BAD_TOKEN, "Slack does not accept the token."),
    **dict.fromkeys(_OUTAGE, "Slack cannot be reached."),
    "ratelimited": "Slack asked Handrail to slow down.",
    "not_allowed_token_type": "Slack says that the token is of the wrong kind.",
    "missing_scope": "The token lacks a scope that it needs.",
    "channel_not_found": "Slack has no such channel, or it is private and the app has not been invited to it.",
    "not_in_channel": "The app is not in that channel. Type /invite @Handrail there.",
    "is_archived": "That channel is archived.",
}


class SlackError(Exception):
    """A call failed. The message can be shown and logged, since it quotes only Slack's code for the error."""

    def __init__(self, code: str, retry_after: int = 0) -> None:
        super().__init__(_WORDS.get(code, f"Slack refused the call with the error {code}."))
        self.code, self.retry_after = code, retry_after

    @property
    def affects_every_call(self) -> bool:
        return self.code in (*_BAD_TOKEN, *_OUTAGE)


class Api:
    def __init__(self, token: str) -> None:
        # The SDK's own retry would post a message twice if only the reply was lost.
        self.client = WebClient(token, settings.SLACK_API_URL, TIMEOUT, logger=SDK_LOGGER, retry_handlers=[])
        if urlsplit(settings.SLACK_API_URL).scheme == "http":
            self.client.proxy = None  # This is loopback, and the SDK ignores `NO_PROXY`.

    def call(self, method: str, **arguments: Any) -> dict[str, Any]:
        try:
            return cast("dict[str, Any]", self.client.api_call(method, json=arguments or None).data)
        except SlackApiError as error:
            raise _explained(error.response) from None
        except (SlackClientError, OSError, HTTPException, ValueError):
            raise SlackError("unreachable") from None


def _explained(response: Any) -> SlackError:
    status, data = getattr(response, "status_code", 500), getattr(response, "data", None)
    if status == 429:
        wait = str(response.headers.get("Retry-After", ""))
        return SlackError("ratelimited", min(int(wait), 3600) if wait.isdecimal() else 30)
    code = str(data.get("error", "")) if isinstance(data, dict) and status < 500 else ""
    return SlackError(code[:60] if code.isidentifier() else "unreachable")
