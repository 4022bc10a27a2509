"""A page offers no control that would be refused."""

import re

import pytest

from handoffs.actors import COMMAND_LINE
from handrail.accounts import save_person
from handrail.notifications import destinations
from tests.app.administration.steps import KEYS, PEOPLE, SETTINGS, done
from tests.support.forms import forms_in

pytestmark = pytest.mark.once
NOTIFICATIONS = f"{SETTINGS}/notifications"


def actions_on(who, path):
    return {form.action for form in forms_in(who.browser, who.browser.read(path), path)} - {"/accounts/logout/"}


def test_an_archive_offers_no_new_key_and_only_lower_roles(admin, reviewer, viewer):
    for path in (KEYS, "/accounts/keys/"):
        assert "Make a key" in admin.browser.read(path)
    done(admin.browser.post(f"{SETTINGS}/archive"))

    for path in (KEYS, "/accounts/keys/"):
        assert "Make a key" not in admin.browser.read(path)
    assert re.findall(r'<option value="(viewer|reviewer|approver|admin)"', admin.browser.read(PEOPLE)) == [
        "viewer",
        "reviewer",
    ]
    assert actions_on(admin, PEOPLE) == {
        f"{SETTINGS}/restore",
        f"{PEOPLE}/{reviewer.person.pk}/role",
        f"{PEOPLE}/{reviewer.person.pk}/remove",
        f"{PEOPLE}/{viewer.person.pk}/remove",
    }


def test_the_last_admin_is_told_why_they_cannot_step_down(admin, reviewer):
    own = {f"{PEOPLE}/{admin.person.pk}/{act}" for act in ("role", "remove")}
    assert not own & actions_on(admin, PEOPLE)
    assert "The last admin cannot" in admin.browser.read(PEOPLE)

    done(admin.browser.post(f"{PEOPLE}/{reviewer.person.pk}/role", role="admin"))
    assert own <= actions_on(admin, PEOPLE)


def test_so_is_the_last_installation_admin(operator):
    def acts():
        return re.findall(r'name="act" value="(\w+)"', operator.browser.read(f"/people/{operator.person.pk}"))

    assert acts() == ["link"]
    save_person("second-operator", admin=True)
    assert acts() == ["link", "unmake_admin", "deactivate"]


def test_a_project_with_all_the_webhooks_that_it_can_have_offers_no_more(project, admin):
    for _ in range(destinations.MOST):
        last, _ = destinations.add_webhook(project, "http://localhost/never-sent", by=COMMAND_LINE)
    assert actions_on(admin, NOTIFICATIONS) == set()
    assert "Remove one to add another" in admin.browser.read(NOTIFICATIONS)

    destinations.remove(last, by=COMMAND_LINE)
    assert actions_on(admin, NOTIFICATIONS) == {NOTIFICATIONS}
