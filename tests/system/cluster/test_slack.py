"""The Slack app in real processes: a restart, several at once, Celery, and a restored copy."""

import sqlite3
import subprocess
import sys
from contextlib import ExitStack, closing

import pytest
from django.db import connection

from decisions.models import Verdict
from handoffs.actors import COMMAND_LINE
from handrail.slack import setup
from handrail.slack.models import App
from tests.app.slack.conftest import linked
from tests.support import programs
from tests.support.backups import empty_installation, taken
from tests.support.clients import Browser, ok
from tests.support.programs import eventually
from tests.support.servers import HANDRAIL, Server, Worker
from tests.support.slack import APP_TOKEN, BOT_TOKEN, slack_stand_in


@pytest.fixture
def slack(environment, settings, project):
    with slack_stand_in() as slack:
        settings.SLACK_API_URL = slack.url
        slack.environment = environment | {"HANDRAIL_SLACK_API_URL": slack.url}
        setup.connect(BOT_TOKEN, APP_TOKEN, by=COMMAND_LINE)
        setup.choose(project, use="decide", channel="approvals", by=COMMAND_LINE)
        slack.messages.clear()
        yield slack
    assert slack.faults == []


@pytest.mark.once
def test_a_restart_loses_no_message_and_repeats_no_click(slack, agent, admin, reviewer):
    ok(admin.put("/policy", {"rules": [{"then": "review", "approvals": 2}]}))
    first, second, action = linked(reviewer), linked(admin), agent.act()
    with Server(slack.environment):
        [message] = eventually(lambda: slack.messages)
        envelope = slack.click(first, message, "approve")
        eventually(lambda: "1 of 2" in message.text)
    eventually(lambda: not slack.sockets)
    agent.act(tool="meanwhile")

    with Server(slack.environment) as server:
        eventually(lambda: slack.sockets, seconds=60)
        slack.deliver(envelope)
        slack.click(second, message, "approve")
        eventually(lambda: "approved it" in message.text and slack.messages[1:])
        assert "Traceback" not in server.output
    assert agent.reread(action)["status"] == "approved"
    assert (Verdict.objects.count(), len(slack.messages), slack.ephemerals) == (2, 2, [])


@pytest.mark.long
@pytest.mark.parametrize("kind", ["servers", "workers"] if connection.vendor == "postgresql" else ["servers"])
def test_several_processes_post_once_and_take_over_from_each_other(kind, slack, agent, reviewer, operator):
    user, environment, start = linked(reviewer), slack.environment, Server
    with ExitStack() as stack:
        if kind == "workers":
            broker = stack.enter_context(programs.redis(programs.need("redis-server")))
            environment, start = environment | {"HANDRAIL_BROKER_URL": broker}, Worker
        with start(environment):
            eventually(lambda: App.objects.get().is_connected)
            server = stack.enter_context(Server(environment))
            stack.enter_context(start(environment))
            assert ">Connected<" in Browser(operator.person, server.url).read("/slack")
            action = agent.act()
            [message] = eventually(lambda: slack.messages)
            [socket] = slack.sockets
        eventually(lambda: slack.sockets and socket not in slack.sockets, seconds=20)  # sooner than the lease ends
        slack.click(user, message, "approve")
        eventually(lambda: "approved it" in message.text)
        assert (agent.reread(action)["status"], len(slack.messages), len(slack.sockets)) == ("approved", 1, 1)


@pytest.mark.long
@pytest.mark.once
def test_a_restored_copy_is_not_connected(slack, tmp_path):
    with empty_installation("sqlite", tmp_path) as environment:
        subprocess.run([*HANDRAIL, "restore", "-"], input=taken(), env=environment, check=True, capture_output=True)
    with closing(sqlite3.connect(tmp_path / "handrail.sqlite3")) as restored:
        assert restored.execute("SELECT is_restored, bot_token FROM slack_app").fetchall() == [(1, BOT_TOKEN)]


@pytest.mark.long
@pytest.mark.once
def test_the_sdk_is_not_loaded_until_tokens_are_saved(environment):
    code = (
        "import sys, threading; from handrail.asgi import application; application();"
        "from handrail.server.background.jobs import SHARED; from handrail.notifications.people import ways;"
        "SHARED['slack'].run(threading.Event()); ways.in_use(); print(*sys.modules)"
    )
    with slack_stand_in() as slack:
        environment = environment | {"HANDRAIL_SLACK_API_URL": slack.url}
        loaded = subprocess.run(
            [sys.executable, "-c", code], env=environment, check=True, capture_output=True, text=True
        )
    assert {"handrail.slack.service", "slack_sdk"} & set(loaded.stdout.split()) == {"handrail.slack.service"}
    assert slack.calls == []
