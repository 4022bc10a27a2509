import pytest

from handrail.accounts import save_person
from handrail.accounts.addresses import set_address
from tests.app.accounts.ways import NEW_PASSWORD, PASSWORD, Visitor

ADDRESS = "reviewer@example.com"


def who(login, password=PASSWORD):
    visitor = Visitor()
    visitor.post("/accounts/login/", login=login, password=password)
    return visitor.username


@pytest.mark.parametrize("confirmed", [True, False])
def test_an_address_signs_in_with_its_accounts_password(person, confirmed):
    set_address(person, ADDRESS, confirmed=confirmed)
    assert "Username or e-mail address" in Visitor().read("/accounts/login/")
    assert (who(" Reviewer@Example.com "), who(ADDRESS, "guess"), who("other@example.com")) == ("reviewer", None, None)


def test_an_address_that_two_accounts_have_belongs_to_the_one_that_confirmed_it(person):
    set_address(save_person("other", password=NEW_PASSWORD), ADDRESS, confirmed=False)
    set_address(person, ADDRESS, confirmed=False)
    assert (who(ADDRESS), who(ADDRESS, NEW_PASSWORD)) == (None, None)

    set_address(person, ADDRESS, confirmed=True)
    assert (who(ADDRESS), who(ADDRESS, NEW_PASSWORD)) == ("reviewer", None)


def test_a_username_that_looks_like_an_address_keeps_working(person):
    save_person(ADDRESS, password=NEW_PASSWORD)
    set_address(person, ADDRESS, confirmed=True)
    assert (who(ADDRESS, NEW_PASSWORD), who("reviewer")) == (ADDRESS, "reviewer")


def test_the_address_gives_no_more_attempts_than_the_username(person):
    set_address(person, ADDRESS, confirmed=True)
    for login in ("reviewer", ADDRESS, "REVIEWER", ADDRESS.upper(), "reviewer"):
        who(login, "guess")
    assert "Too many failed" in Visitor().post("/accounts/login/", login=ADDRESS, password=PASSWORD).text


def test_a_wrong_password_does_not_reveal_the_username_behind_an_address(person):
    set_address(person, "night.shift@example.com", confirmed=True)
    page = Visitor().post("/accounts/login/", login="night.shift@example.com", password="guess").text
    assert ("is not correct" in page, "reviewer" in page) == (True, False)
