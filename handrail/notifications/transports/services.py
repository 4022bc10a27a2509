"""The services that a channel may use, and reading a channel's address.

Apprise can also write to the machine that it runs on, and some of its options read files. So a service or an
option is refused unless it is listed here, and each listed service speaks only HTTP, through `requests`.
"""

import logging
from dataclasses import dataclass
from importlib import import_module
from typing import Any

from handoffs.errors import Invalid
from handoffs.text import listed


@dataclass(frozen=True)
class Service:
    name: str
    schemes: str
    plugin: str  # in apprise.plugins
    example: str
    options: str = ""  # separated by spaces, as the schemes are
    links_itself: bool = True  # whether a bare address can be clicked


SERVICES = (
    Service("Slack", "slack", "slack.NotifySlack", "https://hooks.slack.com/services/…", "to mode"),
    Service(
        "Microsoft Teams",
        "workflow workflows",
        "workflows.NotifyWorkflows",
        "The workflow's https:// address",
        "api-version sp sv sig pa powerautomate route routeid",
        links_itself=False,
    ),
    Service("Discord", "discord", "discord.NotifyDiscord", "https://discord.com/api/webhooks/…", "thread"),
    Service(
        "Google Chat",
        "gchat",
        "google_chat.NotifyGoogleChat",
        "https://chat.googleapis.com/v1/spaces/…",
        "key token thread threadkey",
    ),
    Service("Mattermost", "mmost mmosts", "mattermost.NotifyMattermost", "mmosts://HOST/TOKEN", "to channel"),
    Service("Rocket.Chat", "rocket rockets", "rocketchat.NotifyRocketChat", "rockets://ID/TOKEN@HOST", "to mode"),
    Service("Zulip", "zulip", "zulip.NotifyZulip", "zulip://BOT@ORGANIZATION/TOKEN/STREAM", "to"),
    Service("Telegram", "tgram", "telegram.NotifyTelegram", "tgram://BOT_TOKEN/CHAT_ID", "to topic thread silent"),
    Service("ntfy", "ntfy ntfys", "ntfy.NotifyNtfy", "ntfys://HOST/TOPIC", "to mode auth token priority"),
    Service("Gotify", "gotify gotifys", "gotify.NotifyGotify", "gotifys://HOST/TOKEN", "priority"),
    Service("Pushover", "pover", "pushover.NotifyPushover", "pover://USER_KEY@TOKEN", "to priority sound"),
)


def read(url: str) -> tuple[Service, Any]:
    """Parse a channel's address, and return its service and Apprise's sender for it."""
    from apprise import AppriseAsset

    # What Apprise logs can quote an address or a reply.
    logging.getLogger("apprise").disabled = True
    scheme = url.partition("://")[0].lower()
    for service in SERVICES:
        if scheme not in (*service.schemes.split(), "https"):
            continue
        module, name = service.plugin.split(".")
        sender = getattr(import_module(f"apprise.plugins.{module}"), name)
        try:
            parts = sender.parse_native_url(url) if scheme == "https" else sender.parse_url(url)
            if not parts and scheme == "https":
                continue
            _require_known_options(service, parts)
            asset = AppriseAsset(app_id="Handrail", app_desc="Handrail", app_url="", image_url_mask="")
            asset.image_url_logo = ""
            found = sender(**parts | {"asset": asset})
            _require_target(service, found)
            return service, found
        except Invalid:
            raise
        except Exception:  # Each plugin raises its own errors, whose messages may quote the token.
            raise _malformed(service) from None
    names = listed([service.name for service in SERVICES])
    message = f"That is not the address of a channel that Handrail can post to. It knows {names}."
    raise Invalid("unknown_service", message, field="url")


def _require_known_options(service: Service, parts: dict[str, Any]) -> None:
    if set(parts["qsd"]) - set(service.options.split()) or any(parts.get(f"qsd{mark}") for mark in "+-:"):
        message = f"After the “?”, an address for {service.name} can have only: {', '.join(service.options.split())}."
        raise Invalid("unknown_option", message, field="url")


def _require_target(service: Service, sender: Any) -> None:
    # Without a chat, Apprise would post to whoever last wrote to the bot.
    if (service.name == "Telegram" and not sender.targets) or (service.name == "ntfy" and not sender.topics):
        raise _malformed(service)


def _malformed(service: Service) -> Invalid:
    return Invalid("bad_url", f"Part of that {service.name} address is missing or wrong. Use: {service.example}")
