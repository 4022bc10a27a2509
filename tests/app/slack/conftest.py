from datetime import timedelta
from html import unescape

import pytest
from django.utils.html import strip_tags

from handoffs import clock
from handoffs.actors import COMMAND_LINE
from handrail.slack import following, setup
from handrail.slack.api import Api
from handrail.slack.models import Link
from handrail.slack.sending import Sender
from tests.support.slack import APP_TOKEN, BOT_TOKEN, slack_stand_in


class Posting:
    """Does the sending in the test's own thread, on a clock that moves only when the test says so."""

    def __init__(self):
        self.now, self.sender = clock.now(), None

    def run(self, seconds=1):
        """Let this many seconds pass, and send what is then allowed."""
        self.sender = self.sender or Sender(Api(BOT_TOKEN))
        self.now = max(self.now, clock.now()) + timedelta(seconds=seconds)
        with clock.at(self.now):
            while following.follow() | self.sender.send_next():
                pass


@pytest.fixture
def posting():
    return Posting()


@pytest.fixture
def stand_in(settings, posting):
    with slack_stand_in(lambda: posting.now.timestamp()) as slack:
        settings.SLACK_API_URL = slack.url
        yield slack
    assert slack.faults == []


@pytest.fixture
def slack(stand_in, project):
    """Slack is connected, and the project's cards can be decided in #approvals."""
    setup.connect(BOT_TOKEN, APP_TOKEN, by=COMMAND_LINE)
    setup.choose(project, use="decide", channel="approvals", by=COMMAND_LINE)
    stand_in.messages.clear()
    return stand_in


def text_of(html):
    return unescape(strip_tags(html))


def linked(who):
    """Link the person to a Slack user, and return that user's id."""
    name = who.person.username
    return Link.objects.create(person=who.person, user_id=f"U{name.upper()}", name=name).user_id
