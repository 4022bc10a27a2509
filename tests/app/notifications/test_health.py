"""What the pages say about whether messages arrive, and mending an address to which they do not."""

import re

import pytest
from standardwebhooks import Webhook

from handoffs.actors import COMMAND_LINE
from handoffs.models import Role
from handoffs.projects.management import set_archived
from handrail.accounts.addresses import set_address
from handrail.administration import members
from handrail.notifications import queue, work
from handrail.notifications.destinations import add_channel
from handrail.notifications.preferences import choose
from tests.app.notifications.receivers import receiving
from tests.app.notifications.running import run_all
from tests.support.clients import later
from tests.support.forms import form_with
from tests.support.programs import free_port

ALL = "/p/support/settings/notifications"


def state_in(page):
    return re.search(r'id="health".*?class="tag.*?">(.*?)<', page)[1]


@pytest.fixture(params=["webhook", "channel"])
def place(request, project, receiver):
    if request.param == "webhook":
        return request.getfixturevalue("hook")
    return add_channel(project, f"ntfy://{receiver.host}/hook", by=COMMAND_LINE)


def test_the_update_that_shows_a_failed_test_also_changes_the_state(admin, place, receiver):
    for receiver.status, state in ((500, "Failing"), (200, "On")):
        admin.browser.post(f"{ALL}/{place.pk}", do="test")
        work.run_due()
        assert state_in(admin.browser.read(f"{ALL}/{place.pk}/deliveries")) == state


def test_an_archived_projects_webhook_is_not_on(project, admin, hook):
    set_archived(project, True, by=COMMAND_LINE)
    assert state_in(admin.browser.read(f"{ALL}/{hook.pk}")) == "Off while archived"


def test_a_new_address_gets_what_the_old_one_failed_to_take(project, agent, admin, place, receiver, settings):
    here, receiver.status = f"{ALL}/{place.pk}", 503
    agent.hand_off()
    run_all()
    assert state_in(admin.browser.read(here)) == "Failing"

    with receiving() as moved:
        settings.ALLOWED_DESTINATIONS.append(moved.host)
        url = place.url.replace(receiver.host, moved.host).replace("/hook", "/hush")
        page = form_with("url", admin.browser, here).send(True, do="save", url=url).text
        assert state_in(page) == "On"
        run_all(seconds=120)

    (request,) = moved.requests
    assert b"Draft clauses" in request.body
    if place.kind == "webhook":
        assert Webhook(place.secret).verify(request.body, request.headers)["type"] == "review.opened"
        assert receiver.host not in page
    assert project.events.get(type=f"{place.kind}.changed").data["new_address"]
    assert "hush" not in page + str(list(project.events.values()))


@pytest.mark.once
def test_a_new_address_is_checked_like_a_first_one(admin, place):
    form, before = form_with("url", admin.browser, f"{ALL}/{place.pk}"), (place.url, place.name)
    for url in ("not an address", "file:///tmp/hook", "http://127.0.0.1:9/"):
        response = form.send(do="save", url=url, name="Kept")
        assert (response.status_code, f'value="{url}"' in response.text) == (422, True)
    assert form.send(do="save").status_code == 302
    place.refresh_from_db()
    assert (place.url, place.name) == before


def _prune(project, person):
    with later(days=15):
        queue.prune()


@pytest.mark.parametrize(
    "change",
    [
        lambda project, person: members.remove(project, person, by=COMMAND_LINE),
        lambda project, person: members.change_role(project, person, Role.VIEWER, by=COMMAND_LINE),
        lambda project, person: choose(person, scope="none", pace=5, muted=set()),
        lambda project, person: set_address(person, "corrected@example.com", confirmed=True),
        _prune,
    ],
    ids=["removed", "now a viewer", "wants no mail", "new address", "left the log"],
)
def test_a_warning_about_mail_ends_when_it_no_longer_applies(
    project, agent, admin, reviewer, mailbox, settings, change
):
    def pages():
        return admin.browser.read(ALL), reviewer.browser.read("/accounts/notifications/")

    set_address(reviewer.person, "mistyped@example.com", confirmed=True)
    settings.EMAIL_PORT = free_port()
    agent.hand_off()
    run_all()
    assert ["did not arrive" in page for page in pages()] == [True, True]
    assert "did not arrive. The mail server could not be reached." in pages()[0]

    change(project, reviewer.person)
    assert ["did not arrive" in page for page in pages()] == [False, False]
