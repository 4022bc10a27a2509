"""Who gets in, against a mock provider whose claims each test sets. `test_real_provider.py` uses a real one."""

import pytest

from decisions.audit.verify import verify
from handoffs.models import Person, Role
from handoffs.projects.roles import role_in
from handrail.accounts.addresses import owner_of, set_address
from handrail.administration.invitations import invite
from tests.app.accounts.ways import (
    PASSWORD,
    Visitor,
    authorize,
    code_of,
    describe,
    later,
    set_up_two_step,
    signed_in,
    through,
)

pytestmark = [pytest.mark.once, pytest.mark.filterwarnings("ignore::DeprecationWarning:authlib|oidc_provider_mock")]
ADDRESS = "reviewer@example.com"
VERIFIED = {"email": ADDRESS, "email_verified": True}


@pytest.fixture
def confirmed(person):
    set_address(person, ADDRESS, confirmed=True)
    return person


def test_a_confirmed_address_leads_to_its_account_and_the_identity_is_then_remembered(provider, person, command):
    command("user", "add", "reviewer", "--email", "Reviewer@example.com")
    visitor, response = through(provider, "one", start="/accounts/sso/?next=/p/support/tasks", **VERIFIED)
    assert (visitor.username, response.url.path) == ("reviewer", "/p/support/tasks")
    assert through(provider, "one", email="renamed@example.com")[0].username == "reviewer"


@pytest.mark.parametrize(
    ("claims", "trusted", "gets_in"),
    [
        ({}, False, False),
        ({"email_verified": "false"}, False, False),
        ({"email_verified": False}, True, False),
        ({}, True, True),
    ],
)
def test_an_address_counts_only_if_the_provider_vouches_for_it(provider, confirmed, settings, claims, trusted, gets_in):
    settings.OIDC["trust_email"] = trusted
    visitor, response = through(provider, "one", email=ADDRESS, preferred_username="reviewer", **claims)
    assert (visitor.username, response.status_code) == (("reviewer", 200) if gets_in else (None, 403))


def test_typing_an_address_in_a_profile_claims_nobody(provider, person, settings):
    signed_in().post("/accounts/profile/", email="lead@example.com")
    lead = {"email": "lead@example.com", "email_verified": True}
    visitor, response = through(provider, "lead", **lead)
    assert (visitor.username, Person.objects.count()) == (None, 1)
    assert "You have no account here yet" in response.text

    settings.OIDC["domains"] = ["example.com"]
    assert through(provider, "lead", **lead)[0].username == "lead@example.com"
    assert owner_of("lead@example.com") != person


def test_a_listed_domain_gives_an_account_and_no_role(provider, project, settings):
    settings.OIDC["domains"] = ["example.com"]
    for address in ("a@sub.example.com", "a@notexample.com", "a@example.com.example.org"):
        assert through(provider, "one", email=address, email_verified=True)[1].status_code == 403
    assert through(provider, "one", email=ADDRESS, email_verified=False)[1].status_code == 403

    visitor, _ = through(provider, "one", name="Night shift", **VERIFIED)
    person = Person.objects.get()
    assert (person.first_name, person.has_usable_password(), person.is_superuser) == ("Night shift", False, False)
    assert (visitor.username, visitor.get("/p/support/tasks").status_code) == (ADDRESS, 404)


def test_an_invitation_lets_one_newcomer_in(provider, project, admin):
    _, token = invite(project, Role.APPROVER, by=admin.person.as_actor())
    first, second = Visitor(), Visitor()
    for visitor in (first, second):
        assert "/accounts/sso/" in visitor.read(f"/accounts/invitation/{token}")

    assert through(provider, "one", first, preferred_username="Admin")[1].status_code == 200
    assert first.username == "Admin-2"
    assert role_in(project, Person.objects.get(username="Admin-2").pk) == Role.APPROVER
    assert through(provider, "two", second, **VERIFIED)[1].status_code == 403
    verify(project.pk)


def test_an_address_that_was_given_out_again_does_not_open_the_old_account(provider, confirmed, command):
    through(provider, "one", **VERIFIED)
    visitor, response = through(provider, "two", **VERIFIED)
    assert visitor.username is None
    assert "handrail user disconnect" in response.text
    command("user", "disconnect", "reviewer")
    assert through(provider, "two", **VERIFIED)[0].username == "reviewer"


def test_a_subject_of_another_issuer_is_somebody_else(provider, confirmed, settings):
    through(provider, "one", **VERIFIED)
    settings.OIDC["issuer"] = other = provider.replace("localhost", "127.0.0.1")
    assert "no account here" in through(other, "one")[1].text


def test_a_deactivated_person_is_refused(provider, confirmed, settings):
    settings.OIDC["domains"] = ["example.com"]
    through(provider, "one", **VERIFIED)
    Person.objects.update(is_active=False)
    for subject in ("one", "two"):
        visitor, response = through(provider, subject, **VERIFIED)
        assert "switched off" in response.text
        assert (visitor.username, Person.objects.count()) == (None, 1)


def test_it_asks_for_the_second_factor(provider, confirmed):
    secret, _ = set_up_two_step(signed_in())
    visitor, response = through(provider, "one", **VERIFIED)
    assert "Enter your code" in response.text
    assert visitor.username is None
    visitor.post("/accounts/code/", code=code_of(secret))
    assert visitor.username == "reviewer"


def test_a_person_connects_an_identity_that_nobody_else_has(provider, person, viewer):
    def connect(visitor):
        url = visitor.post("/accounts/sso/connect/").headers["Refresh"].removeprefix("0; url=")
        return visitor.get(authorize(url, sub="one")).text

    describe(provider, "one", **VERIFIED)
    visitor = signed_in()
    with later(minutes=6):
        asked = visitor.post("/accounts/sso/connect/")
        assert "Confirm that it is you" in asked.text
        assert "Sign in with your provider" in visitor.post(str(asked.url), password=PASSWORD).text
    assert "is connected" in connect(visitor)
    assert "another Handrail account" in connect(Visitor(viewer.person))
    assert (through(provider, "one")[0].username, owner_of(ADDRESS)) == ("reviewer", person)


def test_the_answer_works_once_and_only_in_the_browser_that_asked(provider, confirmed):
    describe(provider, "one", **VERIFIED)
    asker, other = Visitor(), Visitor()
    url = asker.get("/accounts/sso/?next=https://example.org/").headers["Location"]
    assert "code_challenge_method=S256" in url
    back = authorize(url, sub="one")
    assert "began in another browser" in other.get(back).text
    assert asker.get(back).url == "http://localhost/"
    assert (asker.get(back).status_code, other.username) == (400, None)


def test_a_refusal_and_a_broken_provider_are_explained(provider, settings, caplog):
    visitor = Visitor()
    back = authorize(visitor.get("/accounts/sso/").headers["Location"], action="deny")
    assert "Single sign-on did not work" in visitor.get(back).text

    back = authorize(visitor.get("/accounts/sso/").headers["Location"], sub="one")
    assert visitor.get(back.replace("code=", "code=wrong")).status_code == 502
    settings.OIDC["issuer"] += "/mistyped"
    assert "could not be reached" in visitor.get("/accounts/sso/").text
    assert "/mistyped" in caplog.text
