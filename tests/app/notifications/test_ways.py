"""Which way reaches a person, and when."""

from datetime import datetime

import pytest

from decisions.models import Review
from decisions.reviews.assignment import assign
from handoffs import clock
from handoffs.models import Person
from handrail.notifications import work
from handrail.notifications.models import Preference
from tests.app.notifications.running import run_all
from tests.support.clients import Browser, later, ok
from tests.support.forms import form_with
from tests.support.push import PAGE

NIGHT = {"is_quiet": "on", "quiet_from": "22:00", "quiet_until": "07:00", "time_zone": "asia/tokyo"}


@pytest.fixture(autouse=True)
def _at_23_in_tokyo(_time_stands_still):
    with clock.at(datetime.combine(clock.now().date(), datetime.fromisoformat("2000-01-01T14:00Z").timetz())):
        yield


@pytest.fixture
def phone(service, mailbox, agent, reviewer):
    Person.objects.filter(pk=reviewer.person.pk).update(email="reviewer@example.com")
    return service.turn_on(reviewer.browser)


@pytest.fixture
def told(phone, mailbox):
    def told(**since):
        """Return the ways by which something new has arrived, after this long."""
        with later(**since):
            run_all()
        told.pushes, told.mail, mailbox.messages[:] = phone.take(), list(mailbox.messages), []
        return ["push"] * len(told.pushes) + ["mail"] * len(told.mail)

    return told


def choose(reviewer, **choices):
    response = form_with("time_zone", reviewer.browser, PAGE).send(**choices)
    assert response.status_code == 302, response.text


def escalate_to(admin, names, after="1h"):
    terms = f"escalate_after: {after}, escalate_to: [{names}]"
    ok(admin.put("/policy", f"rules: [{{when: {{kind: action}}, then: review, {terms}}}]"))


@pytest.mark.once
@pytest.mark.parametrize(
    ("choices", "names", "first", "on_escalation"),
    [
        ({}, "reviewer", ["push"], ["mail"]),
        ({}, "admin", ["push"], ["mail"]),
        pytest.param({"order": "mail push"}, "reviewer", ["mail"], ["push"], marks=pytest.mark.long),
        ({"scope_push": "mine"}, "reviewer", ["mail"], ["push"]),
        pytest.param({"scope_push": "mine"}, "admin", ["mail"], [], marks=pytest.mark.long),
        ({"scope": "none"}, "reviewer", ["push"], ["push"]),
        pytest.param({"scope": "mine", "scope_push": "mine"}, "reviewer", [], ["push"], marks=pytest.mark.long),
        pytest.param({"scope": "none", "scope_push": "none"}, "reviewer", [], [], marks=pytest.mark.long),
        ({"uses_all_ways": "on"}, "reviewer", ["push", "mail"], ["push", "mail"]),
    ],
)
def test_a_review_takes_the_first_way_and_its_escalation_the_next(
    told, agent, admin, reviewer, choices, names, first, on_escalation
):
    choose(reviewer, **choices)
    escalate_to(admin, names)
    agent.act()
    assert [told(), told(minutes=61), told(hours=5)] == [first, on_escalation, []]


@pytest.mark.once
def test_what_names_a_person_can_take_another_way_than_the_rest(told, agent, admin, reviewer):
    choose(reviewer, scope_push="mine")
    agent.hand_off()
    assert told() == ["mail"]
    assign(Review.objects.get(), "reviewer", by=admin.person.as_actor())
    assert told(minutes=2) == ["push"]


@pytest.mark.parametrize(("status", "attempts"), [(410, 1), pytest.param(403, 1, marks=pytest.mark.long), (503, 3)])
def test_when_a_way_fails_the_next_is_tried_instead(told, phone, agent, status, attempts):
    phone.status = status
    agent.hand_off()
    assert [way for minutes in (0, 1, 2) for way in told(minutes=minutes)] == ["mail"]
    phone.status = 201
    assert (told(hours=5), phone.attempts) == ([], attempts)


def test_one_failing_device_sends_no_mail_while_another_works(told, service, agent, reviewer):
    service.turn_on(Browser(reviewer.person)).status = 403
    agent.hand_off()
    assert told() + told(minutes=5) == ["push"]


@pytest.mark.parametrize(
    ("order", "way"), [("push mail", "push"), pytest.param("mail push", "mail", marks=pytest.mark.long)]
)
def test_what_still_waits_is_told_once_when_quiet_hours_end(told, agent, admin, reviewer, order, way):
    choose(reviewer, **NIGHT, order=order)
    escalate_to(admin, "reviewer")
    agent.act()
    assert told() == []
    with later(hours=3):
        settled, _ = agent.hand_off(task_ref="SUP-2"), agent.hand_off(task_ref="SUP-3")
        assert told() == []
        admin.approve(settled)
    assert [told(hours=7, minutes=59), told(hours=8), told(hours=12)] == [[], [way], []]


@pytest.mark.once
def test_the_morning_message_counts_only_what_still_waits(told, agent, admin, reviewer):
    choose(reviewer, **NIGHT)
    cards = [agent.hand_off(task_ref=f"T-{number}") for number in range(3)]
    told()
    admin.approve(cards[0])
    told(hours=8)
    assert [push.json["title"] for push in told.pushes] == ["2 reviews wait"]


@pytest.mark.parametrize(
    ("names", "at_night", "morning"),
    [("reviewer", ["push"], "A review"), pytest.param("admin", [], "2 rev", marks=pytest.mark.long)],
)
def test_by_choice_an_escalation_to_the_person_breaks_quiet_hours_alone(
    told, agent, admin, reviewer, names, at_night, morning
):
    choose(reviewer, **NIGHT, escalations_break_quiet="on")
    escalate_to(admin, names)
    action, _ = agent.act(), agent.hand_off(task_ref="SUP-2")
    assert [told(), told(hours=2)] == [[], at_night]
    assert all(push.json["path"].endswith(action["review"]["id"]) for push in told.pushes)
    assert told(hours=8) == ["push"]
    assert told.pushes[0].json["title"].startswith(morning)


def test_turning_quiet_hours_off_releases_what_was_held(told, agent, reviewer):
    choose(reviewer, **NIGHT)
    agent.hand_off()
    assert told() == []
    assert "Quiet now" in reviewer.browser.read(PAGE)
    reviewer.browser.post(PAGE, time_zone="Asia/Tokyo")
    assert told(minutes=1) == ["push"]


def test_what_was_held_for_a_device_that_signs_out_comes_by_mail(told, agent, reviewer):
    choose(reviewer, **NIGHT)
    agent.hand_off()
    work.run_due()
    reviewer.browser.post("/accounts/logout/")
    assert [told(hours=1), told(hours=8)] == [[], ["mail"]]


@pytest.mark.once
def test_a_bad_choice_is_refused_and_what_was_typed_is_kept(mailbox, reviewer):
    for wrong, words in [
        ({"time_zone": "Mars/Olympus"}, "Choose a time zone"),
        ({"time_zone": "../etc"}, "Choose a time zone"),
        ({"time_zone": ""}, "Choose a time zone"),
        ({"quiet_from": "25:00"}, "Give the start and the end"),
        ({"quiet_until": "22:00"}, "another time than they start"),
        ({"order": "pigeon mail"}, "listed orders"),
        ({"scope_push": "some"}, "Choose what to be told"),
    ]:
        sent = NIGHT | {"time_zone": "Asia/Tokyo"} | wrong
        response = reviewer.browser.post(PAGE, **sent)
        assert (response.status_code, words in response.text) == (422, True), wrong
        kept = form_with("time_zone", reviewer.browser, PAGE, response.text).fields
        assert [kept[name] for name in NIGHT] == [sent[name] for name in NIGHT]
    assert not Preference.objects.exists()


@pytest.mark.once
def test_only_the_installations_ways_are_offered_and_the_others_keep_their_choices(reviewer, settings):
    def offered():
        return {"scope", "pace", "scope_push", "order"} & set(form_with("time_zone", reviewer.browser, PAGE).fields)

    Preference.objects.create(person=reviewer.person, scope="mine", pace=60)
    assert offered() == {"scope_push"}
    choose(reviewer, scope_push="none")
    settings.MAIL_IS_CONFIGURED, settings.PUBLIC_URL = True, "http://handrail.example.com"
    assert offered() == {"scope", "pace"}
    choose(reviewer)
    assert Preference.objects.values_list("scope", "pace", "scopes").get() == ("mine", 60, {"push": "none"})
    settings.MAIL_IS_CONFIGURED = False
    assert "no way to reach you" in reviewer.browser.read(PAGE)
