import re

import pytest
from allauth.mfa.models import Authenticator
from django.contrib.sessions.models import Session

from handoffs.models import Person
from handrail.accounts import create_link
from tests.app.accounts.ways import NEW_PASSWORD, PASSWORD, Visitor, code_of, later, set_up_two_step, signed_in

pytestmark = pytest.mark.once
CODE = "/accounts/code/"


def gets_in(code):
    visitor = signed_in()
    visitor.post(CODE, code=code)
    return visitor.username == "reviewer"


def test_a_wrong_code_does_not_turn_it_on_and_the_key_stays_the_same(person):
    visitor = signed_in()
    key = re.search(r"<pre>\w+</pre>", visitor.read("/accounts/two-step/on/"))[0]
    page = visitor.post("/accounts/two-step/on/", code="wrong").text
    assert "That code is wrong" in page
    assert key in page
    assert not Authenticator.objects.exists()


def test_each_code_and_each_recovery_code_signs_in_once(person):
    secret, recovery = set_up_two_step(signed_in())
    code = code_of(secret, 1)
    assert signed_in().username is None
    assert [gets_in(code_of(secret, 5)), gets_in(code), gets_in(code)] == [False, True, False]
    assert [gets_in(recovery[0]), gets_in(recovery[0]), len(set(recovery))] == [True, False, 10]


def test_recovery_codes_are_shown_once_and_new_ones_replace_them(person):
    visitor = signed_in()
    _, old = set_up_two_step(visitor)
    assert old[0] not in visitor.read("/accounts/two-step/recovery/")
    new = re.search(r"<pre>(\d+)", visitor.post("/accounts/two-step/recovery/new/").text)[1]
    assert [gets_in(old[0]), gets_in(new)] == [False, True]
    assert "9 left" in visitor.read("/accounts/two-step/")


def test_guessing_is_cut_off_even_for_the_right_code(person):
    secret, _ = set_up_two_step(signed_in())
    for _ in range(5):
        assert "That code is wrong" in signed_in().post(CODE, code="0").text
    assert "Too many failed" in signed_in().post(CODE, code=code_of(secret)).text


def test_a_sign_in_link_asks_for_the_code(reviewer):
    secret, _ = set_up_two_step(Visitor(reviewer.person))
    visitor = Visitor()
    assert "Enter your code" in visitor.post(create_link(reviewer.person)).text
    assert "Enter your code" in visitor.post(CODE).text
    assert visitor.username is None
    visitor.post(CODE, code=code_of(secret))
    assert visitor.username == "reviewer"


def test_cancelling_ends_the_attempt(person):
    secret, _ = set_up_two_step(signed_in())
    visitor = signed_in()
    assert visitor.post("/accounts/logout/").url.path == "/accounts/login/"
    visitor.post(CODE, code=code_of(secret))
    assert visitor.username is None


def test_an_old_session_must_prove_itself_to_turn_it_off(person):
    visitor = signed_in()
    set_up_two_step(visitor)
    with later(minutes=6):
        asked = visitor.post("/accounts/two-step/off/")
        assert Authenticator.objects.count() == 2
        visitor.post(str(asked.url), password=PASSWORD)
    assert signed_in().username == "reviewer"


def test_an_old_session_cannot_set_a_password_to_stand_in_for_the_code(reviewer):
    visitor = Visitor(reviewer.person)
    secret, _ = set_up_two_step(visitor)
    with later(minutes=6):
        asked = visitor.post("/accounts/password/set/", password1=NEW_PASSWORD, password2=NEW_PASSWORD)
        assert not Person.objects.get().has_usable_password()
        assert not any(NEW_PASSWORD in str(session.get_decoded()) for session in Session.objects.all())
        assert "Set a password" in visitor.post(str(asked.url), code=code_of(secret)).text


def test_the_database_alone_makes_no_codes(person, settings):
    secret, _ = set_up_two_step(signed_in())
    stored = [*Authenticator.objects.values_list("data"), *(each.get_decoded() for each in Session.objects.all())]
    assert secret not in str(stored)
    settings.SECRET_KEY = "another key"
    visitor = signed_in()
    assert "secret key has changed" in visitor.post(CODE, code=code_of(secret)).text
    assert visitor.username is None


def test_the_operator_removes_a_lost_second_factor(person, viewer, command):
    set_up_two_step(signed_in())
    set_up_two_step(Visitor(viewer.person))
    assert "no longer asked" in command("user", "remove-two-step", "reviewer")
    assert "has no two-step" in command("user", "remove-two-step", "reviewer")
    assert signed_in().username == "reviewer"
    assert Authenticator.objects.filter(user=viewer.person).count() == 2
