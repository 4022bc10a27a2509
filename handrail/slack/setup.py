"""The changes that admins make: connecting the app, and choosing how a project uses it."""

import re
from typing import Any

from django.conf import settings
from django.db import transaction

from decisions.models import ReviewState
from decisions.policy.parsing import slack_channel
from handoffs import clock
from handoffs.actors import Actor
from handoffs.db.transaction import project_transaction
from handoffs.errors import Conflict, Invalid
from handoffs.models import Project
from handoffs.projects.roles import require_admin, require_installation_admin
from handrail.slack.messages import drawing
from handrail.slack.models import App, Link, LinkRequest, Message, ProjectSetting, Use

MANIFEST: dict[str, Any] = {
    "display_information": {"name": "Handrail", "description": "Review what AI agents ask to do"},
    "features": {
        "app_home": {"messages_tab_enabled": True, "messages_tab_read_only_enabled": True},
        "bot_user": {"display_name": "Handrail", "always_online": False},
        "slash_commands": [{"command": "/handrail", "description": "Link your Handrail account"}],
    },
    "oauth_config": {"scopes": {"bot": ["chat:write", "commands"]}},
    "settings": {
        "interactivity": {"is_enabled": True},
        "socket_mode_enabled": True,
        "org_deploy_enabled": False,
        "token_rotation_enabled": False,
    },
}
_UNHELD: dict[str, Any] = {"holder": "", "leased_until": None, "has_socket": False, "problem": "", "is_restored": False}


def connect(bot_token: str, app_token: str, *, by: Actor) -> App:
    """Save the two tokens, once Slack has accepted both."""
    require_installation_admin(by, "connect Slack")
    if not settings.SLACK_API_URL:
        raise Conflict("no_slack_address", "Set HANDRAIL_SLACK_API_URL and restart Handrail first.")
    for name, token, prefix in (("bot token", bot_token, "xoxb-"), ("app-level token", app_token, "xapp-")):
        if not re.fullmatch(prefix + r"[A-Za-z0-9-]{1,250}", token):
            raise Invalid("bad_token", f"The {name} must begin with {prefix} and hold only letters, digits and dashes.")
    found = _ask(bot_token, "auth.test", "Nothing was saved, because the bot token failed its check.")
    _ask(app_token, "apps.connections.open", "Nothing was saved, because the app-level token failed its check.")
    identity = {"team_id": found["team_id"], "team_name": found["team"], "bot_user_id": found["user_id"]}
    with transaction.atomic():
        before, _ = App.objects.select_for_update().get_or_create(pk=1)
        if before.team_id != identity["team_id"]:
            Link.objects.all().delete()
            LinkRequest.objects.all().delete()
        if (before.team_id, before.bot_user_id) != (identity["team_id"], identity["bot_user_id"]):
            Message.objects.all().delete()  # Only the bot that posted a message can update it.
        App.objects.update(bot_token=bot_token, app_token=app_token, **identity, **_UNHELD)
        # Slack may show anything by now, as it does after a restore.
        waiting = Message.objects.exclude(ts="").filter(review__state=ReviewState.OPEN)
        waiting.update(content_digest="", due_at=clock.now())
        _record_everywhere("slack.connected", found["team"], by)
    return App.objects.get()


def reconnect(*, by: Actor) -> App:
    """Connect with the tokens that a backup brought."""
    app = App.objects.first() or App()
    return connect(app.bot_token, app.app_token, by=by)


def disconnect(*, by: Actor) -> None:
    require_installation_admin(by, "disconnect Slack")
    with transaction.atomic():
        if app := App.objects.select_for_update().exclude(bot_token="").first():
            App.objects.update(bot_token="", app_token="", **_UNHELD)
            _record_everywhere("slack.disconnected", app.team_name, by)


def choose(project: Project, *, use: str, channel: str, by: Actor) -> None:
    """Save how the project uses Slack. A new channel is tried first, with a message that says what will follow."""
    require_admin(project, by, "change how it uses Slack")
    if use not in Use.values:
        raise Invalid("bad_choice", "Choose what this project sends to Slack.")
    channel, before = slack_channel(channel, "channel") if channel else "", ProjectSetting.of(project)
    if use != Use.OFF and channel and (channel != before.channel or before.use == Use.OFF) and not project.archived_at:
        _try_channel(project, channel)
    with project_transaction(project.pk) as log:
        require_admin(log.project, by, "change how it uses Slack")
        setting, _ = ProjectSetting.objects.get_or_create(project=project, defaults={"seq": log.project.last_seq})
        if (setting.use, setting.channel) != (use, channel):
            ProjectSetting.objects.filter(pk=setting.pk).update(use=use, channel=channel)
            unsent = Message.objects.filter(ts="", due_at__isnull=False, review__project=project)
            if channel != setting.channel:
                unsent.filter(target=setting.channel).delete()
            log.append("slack.changed", by, {"use": use, "channel": channel})


def _try_channel(project: Project, channel: str) -> None:
    if (app := App.in_use()) is None:
        raise Conflict("no_slack_app", "An installation admin must connect Slack first.")
    from handrail.slack.api import AS_TEXT

    content = drawing.notice(f"Handrail will post the cards of {project.name} here.")
    _ask(
        app.bot_token,
        "chat.postMessage",
        f"Nothing could be posted to {channel}.",
        channel=channel,
        **content,
        **AS_TEXT,
    )


def _ask(token: str, method: str, otherwise: str, **arguments: Any) -> dict[str, Any]:
    from handrail.slack.api import Api, SlackError

    try:
        return Api(token).call(method, **arguments)
    except SlackError as error:
        raise Invalid("slack_refused", f"{otherwise} {error}") from None


def _record_everywhere(type: str, workspace: str, by: Actor) -> None:
    for project_id in Project.objects.order_by("pk").values_list("pk", flat=True):
        with project_transaction(project_id, even_if_archived=True) as log:
            log.append(type, by, {"workspace": workspace})
