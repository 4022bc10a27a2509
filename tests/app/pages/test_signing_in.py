from datetime import timedelta

import pytest
from django.core.cache import cache

from handoffs import clock
from handoffs.errors import Conflict, Invalid
from handoffs.models import Person
from handrail.accounts import create_link, save_person
from handrail.demo import open_demo
from tests.support.clients import Browser

pytestmark = pytest.mark.django_db
PASSWORD = "plum-kettle-orbit"


def test_opening_a_link_does_not_use_it_but_its_button_does(reviewer):
    link = create_link(reviewer.person)
    for method in ("GET", "HEAD", "GET"):
        assert Browser().request(method, link).status_code == 200

    assert "Waiting for you" in Browser().post(link, follow=True).text
    assert "has been used" in Browser().post(link).text


def test_a_link_expires(reviewer):
    link = create_link(reviewer.person)
    with clock.at(clock.now() + timedelta(hours=25)):
        assert Browser().post(link).status_code == 404


def test_the_first_admin_is_made_once_whatever_links_were_printed():
    link, older = create_link(None), create_link(None)
    assert "too short" in Browser().post(link, username="admin", password="short").text
    assert "valid username" in Browser().post(link, username="a b", password=PASSWORD).text

    assert "Create a project" in Browser().post(link, follow=True, username="admin", password=PASSWORD).text
    assert Browser().post(older, username="second", password=PASSWORD).status_code == 404
    assert list(Person.objects.values_list("username", "is_superuser")) == [("admin", True)]


def test_the_first_admin_link_cannot_take_over_an_account(reviewer):
    assert Browser().post(create_link(None), username="Reviewer", password=PASSWORD).status_code == 422
    assert not Person.objects.get().is_superuser


def test_signing_in_leads_to_the_page_that_was_asked_for(agent, reviewer):
    save_person("reviewer", password=PASSWORD)
    form = Browser().get(agent.hand_off()["url"]).headers["Location"]
    assert "Draft clauses 1 to 3" in Browser().post(form, follow=True, login="REVIEWER", password=PASSWORD).text


def test_guessing_is_cut_off_even_for_the_right_password():
    cache.clear()
    save_person("admin", password=PASSWORD)
    for _ in range(5):
        assert "not correct" in Browser().post("/accounts/login/", login="admin", password="guess").text

    assert "Too many failed" in Browser().post("/accounts/login/", login="admin", password=PASSWORD).text


def test_someone_who_came_by_link_can_set_a_password(reviewer):
    assert "Set a password" in reviewer.browser.get("/accounts/password/change/", follow=True).text
    reviewer.browser.post("/accounts/password/set/", password1=PASSWORD, password2=PASSWORD)
    assert Person.objects.get().check_password(PASSWORD)


def test_a_form_from_another_site_decides_nothing(agent, reviewer):
    handoff = agent.hand_off()
    fields = {"verdict": "approve", "digest": handoff["review"]["digest"]}
    response = reviewer.browser.request("POST", f"/reviews/{handoff['review']['id']}/verdict", data=fields)
    assert (response.status_code, agent.reread(handoff)["status"]) == (403, "pending")


def test_json_may_load_nothing_and_may_not_be_framed(agent):
    assert agent.get("/tasks").headers["Content-Security-Policy"] == "default-src 'none'; frame-ancestors 'none'"


def test_pages_allow_no_inline_script_and_no_framing(reviewer):
    policy = reviewer.browser.get("/").headers["Content-Security-Policy"]
    assert "default-src 'self'" in policy
    assert "frame-ancestors 'none'" in policy
    assert "unsafe" not in policy


def test_the_demo_never_opens_an_account_that_is_not_its_own():
    save_person("demo-admin", admin=True)
    with pytest.raises(Conflict):
        open_demo()


def test_an_address_that_cannot_be_parsed_is_no_place_to_return_to():
    assert Browser().get("/accounts/login/?next=http://[").status_code == 200
    response = Browser().get("/queue", headers={"HX-Request": "true", "Referer": "http://["})
    assert response.headers["HX-Redirect"] == "/accounts/login/?next=/"


@pytest.mark.parametrize("name", ["policy", "HANDRAIL"])
def test_nobody_is_named_like_an_actor_that_is_no_person(name):
    with pytest.raises(Invalid, match="uses for itself"):
        save_person(name)
