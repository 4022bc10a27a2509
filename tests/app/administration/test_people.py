from functools import partial
from types import SimpleNamespace

from allauth.mfa.models import Authenticator

from handoffs.actors import COMMAND_LINE
from handoffs.models import Person
from handoffs.projects.keys import create_key
from handrail.accounts import save_person
from tests.app.administration.steps import PASSWORD, done, keeping_cookies, logged, manage, says, shown_once
from tests.support.clients import Api, Browser, ok, refused
from tests.support.races import at_once


def test_everyone_is_listed_and_can_be_found(operator, viewer, outsider):
    links = [f'"/people/{who.person.pk}"' for who in (viewer, outsider)]
    assert [link in operator.browser.read("/people") for link in links] == [True, True]
    assert [link in operator.browser.read("/people?q=OUT&page=x") for link in links] == [False, True]
    says(manage(operator, viewer, "other"), 422, "one of the buttons")


def test_deactivating_ends_sessions_and_links_for_good_and_keeps_roles(operator, viewer, outsider):
    link = shown_once(manage(operator, viewer, "link"))
    done(manage(operator, viewer, "deactivate"))
    says(manage(operator, viewer, "link"), 409, "is deactivated")
    done(manage(operator, viewer, "reactivate"))

    assert viewer.browser.get("/").headers["Location"].startswith("/accounts/login/")
    assert Browser().post(link).status_code == 404
    assert Browser(viewer.person).read("/p/support/tasks")
    assert logged("member.deactivated") == logged("member.reactivated") == [("operator", {"name": "viewer"})]
    assert logged("member.deactivated", "other") == []


def test_a_sign_in_link_works_once_and_is_on_the_record(operator, viewer):
    link, browser = shown_once(manage(operator, viewer, "link")), Browser()
    done(keeping_cookies(browser, browser.post(link)))
    assert browser.read("/p/support/tasks")
    assert Browser().post(link).status_code == 404
    assert logged("sign_in_link.created") == [("operator", {"name": "viewer"})]


def test_a_lost_password_or_authenticator_is_reset_on_the_record(operator, viewer):
    save_person("viewer", password=PASSWORD)
    Authenticator.objects.create(user=viewer.person, type="totp", data={})
    for act in ("forget_password", "remove_two_step"):
        assert f'value="{act}"' in operator.browser.read(f"/people/{viewer.person.pk}")
        done(manage(operator, viewer, act))
        assert f'value="{act}"' not in operator.browser.read(f"/people/{viewer.person.pk}")
        says(manage(operator, operator, act), 409, "which ask who you are")
    assert [data["what"] for _, data in logged("sign_in.reset")] == ["password", "two_step"]


def test_a_former_installation_admin_keeps_only_their_own_projects(project, operator, outsider):
    done(manage(operator, outsider, "make_admin"))
    elsewhere = Api(create_key(project, person=outsider.person, by=COMMAND_LINE))
    way_back = shown_once(manage(outsider, operator, "link"))
    done(manage(operator, outsider, "unmake_admin"))

    assert [outsider.browser.get(path).status_code for path in ("/p/support/tasks", "/people")] == [404, 403]
    assert Browser().post(way_back).status_code == 404
    ok(outsider.get("/tasks"))
    assert logged("installation_admin.removed") == [("operator", {"name": "outsider"})]
    assert logged("installation_admin.added") == [
        ("Handrail", {"name": "operator"}),
        *logged("installation_admin.removed"),
    ]
    done(manage(operator, outsider, "make_admin"))
    refused(elsewhere.get("/tasks"), 401, "bad_key")


def test_the_last_installation_admin_stays(operator, viewer):
    done(manage(operator, viewer, "make_admin"))
    done(manage(operator, viewer, "deactivate"))
    for act in ("deactivate", "unmake_admin"):
        says(manage(operator, operator, act), 409, "last installation admin")


def test_two_installation_admins_cannot_unmake_each_other(transactional_db, operator):
    person = save_person("second-operator", admin=True)
    second = SimpleNamespace(person=person, browser=Browser(person))
    answers = at_once(*(partial(manage, *pair, "unmake_admin") for pair in ((operator, second), (second, operator))))
    assert sorted(answer.status_code for answer in answers) == [302, 403]
    assert Person.objects.filter(is_superuser=True).count() == 1
