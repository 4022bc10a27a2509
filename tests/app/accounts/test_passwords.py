import re

import pytest

from handoffs.models import Person
from handrail.accounts import create_link
from handrail.accounts.addresses import set_address
from tests.app.accounts.ways import NEW_PASSWORD, PASSWORD, Visitor, path_in, set_up_two_step, signed_in

pytestmark = pytest.mark.once
ADDRESS = "reviewer@example.com"
NEW = {"password1": NEW_PASSWORD, "password2": NEW_PASSWORD}


@pytest.fixture
def reset_link(person, delivered):
    set_address(person, ADDRESS, confirmed=True)

    def reset_link():
        form = {"csrfmiddlewaretoken": "t" * 32, "email": ADDRESS.upper()}
        Visitor().request("POST", "/accounts/reset/", data=form, headers={"Host": "127.0.0.1:9"})
        assert delivered()[-1].recipients == [ADDRESS]
        return path_in(delivered()[-1])

    return reset_link


def choose_password(link):
    visitor = Visitor()
    return visitor, visitor.post(str(visitor.get(link).url), **NEW)


def test_changing_a_password_needs_the_old_one_and_ends_other_sessions(person):
    here, elsewhere = signed_in(), signed_in()
    assert "not your current" in here.post("/accounts/password/change/", oldpassword="guess", **NEW).text
    assert "password is saved" in here.post("/accounts/password/change/", oldpassword=PASSWORD, **NEW).text
    assert (here.username, elsewhere.username, signed_in(NEW_PASSWORD).username) == ("reviewer", None, "reviewer")


def test_a_reset_link_outlasts_scanners_and_works_once(reset_link):
    elsewhere, link = signed_in(), reset_link()
    for method in ("GET", "HEAD"):
        assert Visitor().request(method, link).status_code == 200

    assert "password is saved" in choose_password(link)[1].text
    assert "has been used" in Visitor().read(link)
    assert (elsewhere.username, signed_in().username, signed_in(NEW_PASSWORD).username) == (None, None, "reviewer")


def lock_out():
    for _ in range(5):
        signed_in("guess")
    assert "Too many failed" in Visitor().post("/accounts/login/", login="reviewer", password=PASSWORD).text


def test_a_reset_ends_the_lock_that_wrong_guesses_caused(reset_link):
    lock_out()
    choose_password(reset_link())
    assert signed_in(NEW_PASSWORD).username == "reviewer"


def test_a_password_set_after_a_sign_in_link_ends_the_lock_too(person, command):
    lock_out()
    visitor = Visitor()
    visitor.post(re.search(r"/accounts/link/\S+", command("user", "link", "reviewer", "--forget-password"))[0])
    visitor.post("/accounts/password/set/", **NEW)
    assert signed_in(NEW_PASSWORD).username == "reviewer"


def test_asking_for_a_reset_does_not_end_the_lock(reset_link):
    lock_out()
    Visitor().get(reset_link())
    assert signed_in().username is None


def test_a_reset_link_dies_with_the_address_that_it_went_to(person, reset_link):
    link = reset_link()
    set_address(person, "other@example.com", confirmed=True)
    assert "has been used" in Visitor().read(link)


def test_a_reset_leaves_the_second_factor_in_place(reset_link):
    set_up_two_step(signed_in())
    visitor, _ = choose_password(reset_link())
    assert visitor.username is None
    assert "Enter your code" in visitor.post("/accounts/login/", login="reviewer", password=NEW_PASSWORD).text


@pytest.mark.parametrize("mail_works", [True, False])
def test_a_reset_does_not_tell_who_has_an_account(person, viewer, delivered, settings, mail_works):
    settings.EMAIL_USE_TLS = not mail_works
    set_address(person, ADDRESS, confirmed=True)
    Person.objects.filter(pk=viewer.person.pk).update(email="gone@example.com", is_active=False)
    asked = (ADDRESS, "gone@example.com", "nobody@example.com")
    # From the head on, since the first tag holds the time.
    (page,) = {Visitor().post("/accounts/reset/", email=address).text.partition("<head>")[2] for address in asked}
    assert "If an account has that address" in page
    assert [message.recipients for message in delivered()] == ([[ADDRESS]] if mail_works else [])


def test_resets_cannot_flood_a_mailbox(person, delivered):
    set_address(person, ADDRESS, confirmed=True)
    assert [Visitor().post("/accounts/reset/", email=ADDRESS).status_code for _ in range(6)][-1] == 429
    assert len(delivered()) == 5


def test_no_link_is_mailed_without_an_address_to_build_it_from(person, delivered, settings):
    settings.PUBLIC_URL = ""
    set_address(person, ADDRESS, confirmed=True)
    assert "Getting back in" in Visitor().post("/accounts/reset/", email=ADDRESS).text
    assert delivered() == []


def test_without_mail_the_page_names_a_way_back_in_that_works(person, command):
    assert "/accounts/reset/" in Visitor().read("/accounts/login/")
    assert "--forget-password" in Visitor().read("/accounts/reset/")
    visitor = Visitor()
    visitor.post(re.search(r"/accounts/link/\S+", command("user", "link", "reviewer", "--forget-password"))[0])
    visitor.post("/accounts/password/set/", **NEW)
    assert signed_in(NEW_PASSWORD).username == "reviewer"


def test_another_spelling_of_the_host_gives_no_more_attempts(person):
    for port in range(1, 7):
        form = {"csrfmiddlewaretoken": "t" * 32, "login": "reviewer", "password": "guess"}
        response = Visitor().request("POST", "/accounts/login/", data=form, headers={"Host": f"localhost:{port}"})
    assert "Too many failed" in response.text


def test_with_passwords_off_none_can_be_used_set_or_reset(reset_link, settings, delivered):
    visitor, link = signed_in(), reset_link()
    settings.PASSWORDS_ARE_ON = False
    assert 'type="password"' not in Visitor().read("/accounts/login/")
    assert Visitor().post("/accounts/login/", login="reviewer", password=PASSWORD).status_code == 403
    assert Visitor().get(link).status_code == 403
    assert "no passwords" in Visitor().post("/accounts/reset/", email=ADDRESS).text
    assert ">Password<" not in visitor.post("/accounts/password/change/", oldpassword=PASSWORD, **NEW).text
    assert Person.objects.get().check_password(PASSWORD)
    assert len(delivered()) == 1


def test_with_passwords_off_the_first_admin_needs_none(db, settings):
    settings.PASSWORDS_ARE_ON = False
    visitor, link = Visitor(), create_link(None)
    assert 'type="password"' not in visitor.read(link)
    visitor.post(link, username="admin")
    assert (visitor.username, Person.objects.get().has_usable_password()) == ("admin", False)
