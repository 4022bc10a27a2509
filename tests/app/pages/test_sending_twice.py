"""A form that is sent twice has one effect."""

import re
import time

import pytest
from django.conf import settings

from handoffs.models import Event, Key, Person
from handrail.accounts import create_link
from handrail.models import FormSubmission
from handrail.web import resubmission
from tests.app.administration.steps import KEYS, PASSWORD, invite, shown_once
from tests.support.clients import Browser, later, session_of
from tests.support.forms import form_with

pytestmark = pytest.mark.django_db
TASK = "/p/support/tasks/SUP-1"


def comments():
    return [event.data["text"] for event in Event.objects.filter(type="comment.added").order_by("seq")]


def test_every_form_that_posts_has_an_id():
    forms = [
        (path.name, form)
        for path in settings.TEMPLATES[0]["DIRS"][0].rglob("*.html")
        for form in re.findall(r'<form[^>]*method="post".*?</form>', path.read_text(), re.DOTALL)
    ]
    assert len(forms) > 50
    sources = ("{% csrf_token %}", "cards/parts/verdict_fields.html", "account/fields.html", "account/code_field.html")
    # An id would store a response that quotes the person to be forgotten. That page's own tests send its form twice.
    assert {name for name, form in forms if not any(source in form for source in sources)} == {"forget.html"}


def test_a_comment_is_added_once_but_can_be_written_again(agent, reviewer):
    agent.hand_off()
    form = form_with("text", reviewer.browser, TASK)

    first, second = form.send(text="Chase the carrier"), form.send(text="Chase the carrier")
    assert (second.status_code, second.headers["Location"]) == (302, first.headers["Location"])
    assert comments() == ["Chase the carrier"]

    form.send(text="And the broker")
    form_with("text", reviewer.browser, TASK).send(text="Chase the carrier")
    assert comments() == ["Chase the carrier", "And the broker", "Chase the carrier"]


def test_a_note_is_saved_once(agent, reviewer):
    path = "/p/support/handoffs/new"
    preview = form_with("source", reviewer.browser, path).send(source="## Where we are\nHalf way.", task_ref="SUP-1")
    form = form_with("source", reviewer.browser, path, preview.text)
    save = re.search(r'name="save" value="(\w+)"', preview.text)[1]

    assert [form.send(save=save).status_code for _ in range(2)] == [302, 302]
    assert len(agent.items("/handoffs")) == 1


def test_a_second_sending_of_a_verdict_is_not_told_that_it_came_too_late(agent, reviewer):
    agent.hand_off()
    form = form_with("verdict", reviewer.browser, "/")

    assert all("Approved: Draft clauses" in form.send(follow=True).text for _ in range(2))


@pytest.mark.parametrize("way", ["first admin", "link", "invitation"])
@pytest.mark.parametrize("first_answer_arrived", [False, True])
def test_the_second_click_signs_in_too(request, way, first_answer_arrived):
    admin = None if way == "first admin" else request.getfixturevalue("admin")
    link = invite(admin) if way == "invitation" else create_link(admin and admin.person)
    browser = Browser()
    form, typed = form_with("form_id", browser, link), {"username": "newcomer", "password": PASSWORD}

    first = form.send(**typed)
    if first_answer_arrived:
        browser.cookies = dict(browser.cookies) | dict(first.cookies)
    second = form.send(**typed, follow=True)

    assert (second.status_code, "Sign out" in second.text) == (200, True)
    assert Person.objects.filter(username="newcomer").count() == (way != "link")


def test_another_browser_cannot_be_signed_in_by_repeating_a_form(reviewer):
    form = form_with("form_id", Browser(), create_link(reviewer.person))
    assert settings.SESSION_COOKIE_NAME in form.send().cookies

    form.browser.cookies.set(settings.CSRF_COOKIE_NAME, "v" * 32)
    repeated = form.send()

    assert (repeated.status_code, dict(repeated.cookies)) == (409, {})


def test_a_new_key_is_not_stored_in_the_clear_and_is_not_shown_again_later(admin, monkeypatch):
    form = form_with("label", admin.browser, KEYS)
    key, made = shown_once(form.send(label="Build server")), Key.objects.count()
    assert key not in FormSubmission.objects.get().answer

    now = time.time()
    monkeypatch.setattr(time, "time", lambda: now + resubmission.REPLAY_SECONDS + 5)
    repeated = form.send(label="Build server")

    assert (repeated.status_code, key in repeated.text, "was sent before" in repeated.text) == (409, False, True)
    assert Key.objects.count() == made


def test_a_form_that_changed_nothing_can_be_sent_again(agent, reviewer):
    agent.hand_off()
    form = form_with("text", reviewer.browser, TASK)
    assert form.send(text="").status_code == 422
    form.browser.cookies.delete(settings.SESSION_COOKIE_NAME)
    assert "/accounts/login/" in form.send(text="Chase the carrier").headers["Location"]
    assert not FormSubmission.objects.exists()

    form.browser.cookies.set(settings.SESSION_COOKIE_NAME, session_of(reviewer.person))
    form.send(text="Chase the carrier")
    assert comments() == ["Chase the carrier"]


def test_a_form_whose_first_sending_was_never_answered_is_not_run_again(agent, reviewer, monkeypatch):
    agent.hand_off()
    form = form_with("text", reviewer.browser, TASK)
    form.send(text="Chase the carrier")
    FormSubmission.objects.update(answer="")  # as if the server had been killed just after the write
    monkeypatch.setattr(resubmission, "WAIT_SECONDS", 0.2)

    assert "was sent before" in form.send(text="Chase the carrier").text
    assert comments() == ["Chase the carrier"]


def test_submissions_are_forgotten_after_a_day(agent, reviewer):
    agent.hand_off()
    form = form_with("text", reviewer.browser, TASK)
    form.send(text="Monday")
    with later(hours=25):
        form.send(text="Tuesday")

    assert FormSubmission.objects.count() == 1
