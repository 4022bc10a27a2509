"""Two people, or two tabs, have the same form open. Neither undoes the other's change unawares."""

import html

import pytest

from decisions.policy.saving import start_project
from handoffs.actors import COMMAND_LINE
from handoffs.models import Person
from handoffs.projects.roles import role_in
from handrail.accounts import save_person
from handrail.notifications.destinations import add_channel, add_webhook
from handrail.notifications.models import Preference
from tests.app.administration.steps import PEOPLE, SETTINGS, done, says
from tests.support.clients import Browser, member, person_in
from tests.support.forms import form_with, forms_in

PREFERENCES, PROFILE = "/accounts/notifications/", "/accounts/profile/"


@pytest.fixture
def admins(project, admin):
    return admin.browser, person_in(project, "admin", "second-admin").browser


def opened(field, browsers, path):
    return [form_with(field, browser, path) for browser in browsers]


def warned(response, *words):
    """Returns the page that comes back with the warning."""
    text = html.unescape(response.text)
    assert response.status_code in (409, 422)
    assert [each for each in ("Someone else changed", *words) if each not in text] == []
    return response.text


def test_settings_that_differ_are_both_kept(project, admins):
    first, second = opened("loop_repeats", admins, SETTINGS)
    del first.fields["needs_evidence"]
    done(first.send(name="Care"))
    done(second.send(loop_repeats="4"))
    project.refresh_from_db()
    assert (project.name, project.needs_evidence, project.loop_repeats) == ("Care", False, 4)


def test_the_same_setting_gives_a_warning_and_can_then_be_replaced(project, admins):
    first, second = opened("loop_repeats", admins, SETTINGS)
    done(first.send(approval_minutes="60", name="Care"))
    page = warned(second.send(approval_minutes="2000", loop_repeats="4"), "Minutes until an unused approval", "“60”")
    project.refresh_from_db()
    assert (project.approval_minutes, project.loop_repeats) == (60, 3)

    done(form_with("loop_repeats", admins[1], SETTINGS, page).send())
    project.refresh_from_db()
    assert (project.name, project.approval_minutes, project.loop_repeats) == ("Care", 2000, 4)


def role_form(browser, who, page=None):
    forms = forms_in(browser, page or browser.read(PEOPLE))
    return next(form for form in forms if form.action == f"{PEOPLE}/{who.person.pk}/role")


def test_an_old_page_does_not_give_back_a_role_that_was_taken_away(project, admins, approver):
    first, second = (role_form(browser, approver) for browser in admins)
    done(first.send(role="viewer"))
    says(second.send(follow=True), 200, "Nothing was changed: approver has the viewer role.")
    page = warned(second.send(role="reviewer"), "Role of approver", "“viewer”")
    assert role_in(project, approver.person.pk) == "viewer"

    done(role_form(admins[1], approver, page).send())
    assert role_in(project, approver.person.pk) == "reviewer"


def test_an_old_page_does_not_bring_back_a_member_who_was_removed(project, admin, operator, reviewer):
    old = role_form(operator.browser, reviewer)
    done(admin.browser.post(f"{PEOPLE}/{reviewer.person.pk}/remove"))
    says(old.send(role="admin"), 404, "not a member")
    assert role_in(project, reviewer.person.pk) is None


def test_a_button_on_an_old_account_page_does_what_it_says(operator, reviewer):
    path = f"/people/{reviewer.person.pk}"
    browsers = operator.browser, Browser(save_person("second-operator", admin=True))
    for form in [forms_in(browser, browser.read(path), path)[-1] for browser in browsers]:
        done(form.send(act="deactivate"))
    assert not Person.objects.get(pk=reviewer.person.pk).is_active


def test_an_old_profile_page_keeps_a_newer_address_and_warns_about_a_newer_name(reviewer):
    first, second, third = opened("email", [reviewer.browser] * 3, PROFILE)
    done(first.send(email="new@example.com"))
    done(second.send(name="Day shift"))
    page = warned(third.send(name="Night shift"), "“Day shift”")
    assert Person.objects.values_list("first_name", "email").get() == ("Day shift", "new@example.com")

    done(form_with("email", reviewer.browser, PROFILE, page).send())
    assert Person.objects.values_list("first_name", "email").get() == ("Night shift", "new@example.com")


def test_preferences(reviewer, settings):
    settings.MAIL_IS_CONFIGURED = True
    other = start_project("other", by=COMMAND_LINE)
    member(other, "reviewer")
    first, second, third = tabs = opened("pace", [reviewer.browser] * 3, PREFERENCES)
    for tab in tabs:
        tab.fields |= {"shown": ["support", "other"], "projects": ["support", "other"]}
    done(first.send(pace="60", projects="support"))
    done(second.send(scope="mine"))
    page = warned(third.send(pace="1440"), "How often", "At most once an hour")
    assert Preference.objects.values_list("scope", "pace", "muted").get() == ("mine", 60, [other.pk])

    again = form_with("pace", reviewer.browser, PREFERENCES, page)
    done(again.send(shown=["support", "other"], projects=["support", "other"]))
    assert Preference.objects.values_list("scope", "pace", "muted").get() == ("mine", 1440, [other.pk])


def test_a_webhook(project, admins):
    hook, _ = add_webhook(project, "http://localhost/first", by=COMMAND_LINE)
    path = f"{SETTINGS}/notifications/{hook.pk}"
    first, second, third = opened("event_types", [*admins, admins[1]], path)
    done(first.send(do="save", event_types="task.*", url="http://localhost/second?token=hush"))
    done(second.send(do="save", name="Billing"))
    page = warned(third.send(do="save", event_types="review.*", url="http://localhost/third"), "“task.*”", "“Address”")
    assert "hush" not in page
    hook.refresh_from_db()
    assert (hook.name, hook.event_types, hook.url) == ("Billing", ["task.*"], "http://localhost/second?token=hush")

    done(form_with("event_types", admins[1], path, page).send(do="save"))
    hook.refresh_from_db()
    assert (hook.name, hook.event_types, hook.url) == ("Billing", ["review.*"], "http://localhost/third")


def test_a_channel(project, admins):
    channel = add_channel(project, "ntfy://localhost/reviews", by=COMMAND_LINE)
    first, second, third = opened("posts", [*admins, admins[1]], f"{SETTINGS}/notifications/{channel.pk}")
    done(first.send(do="save", posts="escalated"))
    done(second.send(do="save", name="On call"))
    warned(third.send(do="save", name="Pager"), "“On call”")
    channel.refresh_from_db()
    assert (channel.name, channel.event_types) == ("On call", ["review.escalated"])
