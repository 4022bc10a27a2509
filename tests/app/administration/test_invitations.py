from functools import partial
from urllib.parse import urlsplit

import pytest

from handoffs.models import Event, Person
from handoffs.projects.roles import role_in
from handrail.accounts import addresses, save_person
from handrail.administration.models import Invitation
from tests.app.administration.steps import (
    PASSWORD,
    PEOPLE,
    done,
    invite,
    join,
    keeping_cookies,
    logged,
    remove,
    says,
    set_role,
)
from tests.support.clients import Browser, later, person_in
from tests.support.mail import links_in, mail_server, text_of
from tests.support.races import at_once


def test_a_newcomer_joins_once_and_opening_the_link_uses_nothing(project, admin):
    link, browser = invite(admin, "approver", whom="the new approver"), Browser()
    assert "the new approver" in admin.browser.read(PEOPLE)
    for method in ("GET", "HEAD", "GET"):
        assert Browser().request(method, link).status_code == 200

    done(keeping_cookies(browser, join(link)))
    assert "You have joined Support" in browser.read("/p/support/tasks")
    person = Person.objects.get(username="newcomer")
    assert (role_in(project, person.pk), person.check_password(PASSWORD), person.email) == ("approver", True, "")
    says(join(link, "second"), 404, "has been used")
    assert [(who, data["invited_by"]) for who, data in logged("invitation.accepted")] == [("newcomer", "admin")]
    assert logged("member.added")[-1] == ("newcomer", {"name": "newcomer", "role": "approver"})


def test_the_link_is_not_stored_or_shown_again(admin):
    token = invite(admin).rpartition("/")[2]
    assert token not in f"{admin.browser.read(PEOPLE)}{[*Invitation.objects.values()]}{[*Event.objects.values()]}"


def test_a_refused_account_leaves_the_invitation_open_and_takes_over_nobody(admin):
    link = invite(admin)
    save_person("élève")
    for name, password, status, words in [
        ("", PASSWORD, 422, "Choose a username."),
        ("a b", PASSWORD, 422, "valid username"),
        ("newcomer", "short", 422, "too short"),
        ("ADMIN", PASSWORD, 409, "is taken"),
        ("ａdmin", PASSWORD, 409, "is taken"),
        ("ÉLÈVE", PASSWORD, 409, "is taken"),
        ("policy", PASSWORD, 409, "is taken"),
    ]:
        assert f'value="{name}"' in says(join(link, name, password), status, words)
    assert [person.has_usable_password() for person in Person.objects.all()] == [False, False]
    done(join(link))


def test_without_passwords_nobody_joins_with_one(admin, settings):
    link = invite(admin)
    settings.PASSWORDS_ARE_ON = False
    assert 'type="password"' not in says(join(link), 422, "single sign-on")


def test_someone_with_an_account_signs_in_comes_back_and_accepts(project, admin):
    person, browser = save_person("known", password=PASSWORD), Browser()
    assert browser.get("/accounts/invitation/").status_code == 404
    says(keeping_cookies(browser, browser.get(invite(admin))), 200, "/accounts/login/?next=/accounts/invitation/")
    response = browser.post("/accounts/login/?next=/accounts/invitation/", login="known", password=PASSWORD)
    back = response.headers["Location"]
    browser = Browser()
    browser.cookies.set("handrail_session", response.cookies["handrail_session"])
    assert "Accept the invitation" in browser.read(back)
    assert role_in(project, person.pk) is None
    says(browser.post(back, shown="0"), 409, "another invitation")
    done(browser.post(back))
    assert role_in(project, person.pk) == "reviewer"


def test_an_invitation_raises_a_role_but_never_lowers_one(project, admin, viewer):
    link = invite(admin)
    says(admin.browser.post(link), 409, "stays open")
    done(viewer.browser.post(link))
    assert [role_in(project, who.person.pk) for who in (admin, viewer)] == ["admin", "reviewer"]


def test_an_invitation_expires_and_can_be_revoked_only_in_its_project(admin, outsider):
    link, pk = invite(admin), Invitation.objects.get().pk
    with later(days=7):
        assert join(link).status_code == 404
    assert outsider.browser.post(f"/p/other/settings/invitations/{pk}/revoke").status_code == 404
    done(admin.browser.post(f"/p/support/settings/invitations/{pk}/revoke"))
    assert join(link).status_code == 404
    assert [who for who, _ in logged("invitation.created") + logged("invitation.revoked")] == ["admin", "admin"]


@pytest.mark.parametrize("lose", [remove, partial(set_role, role="viewer")])
def test_a_former_admin_cannot_come_back_with_their_own_link(project, admin, lose):
    former = person_in(project, "admin", "former")
    link = invite(former, "admin")
    done(lose(admin, former))
    assert former.browser.post(link).status_code == 404
    done(former.browser.post(invite(admin, "admin")))
    assert join(link).status_code == 404


def test_of_those_who_accept_at_once_one_gets_an_account(transactional_db, admin):
    link = invite(admin)
    answers = at_once(*(partial(join, link, f"newcomer-{number}") for number in range(4)))
    assert sorted(answer.status_code for answer in answers) == [302, 404, 404, 404]
    assert Person.objects.count() == 2


@pytest.fixture
def mailing(settings):
    def send_to(mailbox):
        settings.MAIL_IS_CONFIGURED, settings.EMAIL_BACKEND = True, "django.core.mail.backends.smtp.EmailBackend"
        settings.EMAIL_HOST, settings.EMAIL_PORT = "127.0.0.1", mailbox.port

    return send_to


def test_a_mailed_link_is_seen_only_at_its_address_and_so_confirms_it(admin, mailing):
    with mail_server() as mailbox:
        mailing(mailbox)
        for bad in ("", "nobody", "a@example.com, b@example.com", "a@example.com\r\nBcc: b@example.com"):
            assert admin.browser.post(PEOPLE, way="mail", role="viewer", whom=bad).status_code in (400, 422)
        response = admin.browser.post(PEOPLE, True, way="mail", role="viewer", whom="New@example.com")
    (message,) = mailbox.messages
    assert (message.recipients, message["Subject"]) == (["new@example.com"], "admin invites you to Support on Handrail")
    assert "viewer role" in text_of(message)
    (link,) = (urlsplit(url).path for url in links_in(message))
    assert link not in says(response, 200, "new@example.com")
    done(join(link))
    assert addresses.owner_of("new@example.com").username == "newcomer"


def test_mail_that_cannot_be_sent_leaves_no_invitation(admin, mailing):
    form = {"way": "mail", "role": "viewer", "whom": "new@example.com"}
    assert "Send by e-mail" not in says(admin.browser.post(PEOPLE, **form), 422, "HANDRAIL_SMTP_URL")
    with mail_server() as mailbox:
        mailing(mailbox)
    assert 'value="new@example.com"' in says(admin.browser.post(PEOPLE, **form), 409, "could not be reached")
    assert not Invitation.objects.exists()
