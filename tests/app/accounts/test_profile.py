import pytest

from handoffs.models import Person
from handrail.accounts.addresses import owner_of, set_address
from tests.app.accounts.ways import PASSWORD, Visitor, later, path_in, signed_in

pytestmark = pytest.mark.once
PROFILE, ADDRESS = "/accounts/profile/", "reviewer@example.com"


def test_a_name_is_shown_as_text_and_the_record_keeps_the_username(person):
    page = signed_in().post(PROFILE, name=" <b>Night</b>\n shift ").text
    assert "&lt;b&gt;Night&lt;/b&gt; shift" in page
    assert "<b>Night" not in page
    assert Person.objects.get().as_actor().name == "reviewer"


@pytest.mark.parametrize("address", ["nobody", "a@example.com\nBcc: b@example.com", "\u212a@example.com"])
def test_a_bad_address_is_named_and_nothing_typed_is_lost(person, address):
    response = signed_in().post(PROFILE, name="Night shift", email=address)
    assert response.status_code == 422
    assert "looks like name@example.com" in response.text
    assert 'value="Night shift"' in response.text


def test_without_mail_an_address_is_kept_but_proves_nothing(person):
    assert "Not confirmed" in signed_in().post(PROFILE, email=ADDRESS).text
    assert (Person.objects.get().email, owner_of(ADDRESS)) == (ADDRESS, None)


def test_an_address_is_used_once_its_own_account_confirms_it(person, viewer, delivered):
    visitor = signed_in()
    assert "We sent a link" in visitor.post(PROFILE, email="Reviewer@Example.com").text
    (message,) = delivered()
    link = path_in(message)
    assert message.recipients == [ADDRESS]

    assert "Confirm your address" in visitor.read(link)
    assert viewer.browser.post(link).status_code == 404
    assert Visitor().post(link).url.path == "/accounts/login/"
    with later(hours=25):
        assert visitor.post(link).status_code == 404
    assert not Person.objects.exclude(email="")

    assert "Confirmed" in visitor.post(link).text
    assert owner_of(ADDRESS) == person
    assert visitor.post(link).status_code == 404


def test_an_address_is_confirmed_for_one_account_only(person, viewer, delivered):
    set_address(viewer.person, ADDRESS, confirmed=True)
    visitor = signed_in()
    visitor.post(PROFILE, email=ADDRESS)
    assert "belongs to another account" in visitor.post(path_in(delivered()[0])).text
    assert owner_of(ADDRESS) == viewer.person


def test_an_old_session_gives_the_password_before_the_address_changes(person):
    visitor = signed_in()
    with later(minutes=6):
        asked = visitor.post(PROFILE, name="Night shift", email=ADDRESS)
        assert "Incorrect password" in visitor.post(str(asked.url), password="guess").text
        assert Person.objects.get().email == ""
        visitor.post(str(asked.url), password=PASSWORD)
    assert Person.objects.values_list("first_name", "email").get() == ("Night shift", ADDRESS)


def test_a_mail_that_cannot_be_sent_is_reported(person, delivered, settings):
    settings.EMAIL_USE_TLS = True  # which this server does not offer
    assert "could not be sent" in signed_in().post(PROFILE, email=ADDRESS).text


def test_the_profile_cannot_flood_a_mailbox(person, delivered):
    visitor = signed_in()
    assert [visitor.post(PROFILE, email=ADDRESS).status_code for _ in range(11)][-1] == 422
    assert len(delivered()) == 10
