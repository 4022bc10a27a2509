from handoffs.projects.keys import find_key
from tests.app.administration.steps import KEYS, SETTINGS, done, logged, says, shown_once
from tests.support.clients import Api, later, ok, refused
from tests.support.mcp_apps import App, knock

OWN = "/accounts/keys/"


def test_an_agent_key_is_shown_once_then_listed_used_and_revoked(admin, reviewer):
    made = Api(shown_once(admin.browser.post(KEYS, label="<i>Nightly", agent="researcher", works_for="reviewer")))
    key, listing = find_key(made.key), admin.browser.read(KEYS)
    assert [text in listing for text in (made.key, "<i>Nightly", "Last used")] == [False] * 3
    assert "&lt;i&gt;Nightly" in listing
    assert (key.agent, key.works_for) == ("researcher", reviewer.person)

    made.hand_off()
    assert "Last used" in admin.browser.read(KEYS)
    done(admin.browser.post(f"{KEYS}/{key.pk}/revoke"))
    refused(made.get("/tasks"), 401, "bad_key")
    assert logged("key.created")[-1][1]["label"] == "<i>Nightly"
    assert logged("key.revoked") == [("admin", {"prefix": made.key[:11]})]


def test_use_is_noted_only_every_few_minutes(agent):
    def used(minutes):
        with later(minutes=minutes):
            ok(agent.get("/tasks"))
        return find_key(agent.key).last_used_at

    assert used(0) == used(4) < used(6)


def test_a_refused_key_keeps_what_was_typed(admin, outsider):
    response = admin.browser.post(KEYS, label="Nightly", works_for="outsider")
    assert 'value="Nightly"' in says(response, 422, "not a member")


def test_an_admin_sees_and_revokes_connected_apps_but_no_other_projects_keys(project, admin, reviewer, outsider):
    token = App().sign_in(reviewer)["access_token"]
    assert "Desk" in admin.browser.read(KEYS)
    assert admin.browser.post(f"{KEYS}/{find_key(outsider.key).pk}/revoke").status_code == 404
    done(admin.browser.post(f"{KEYS}/{project.keys.latest('pk').pk}/revoke"))
    refused(knock(token), 401, "bad_token")


def test_a_person_makes_and_revokes_their_own_keys_and_sees_no_others(agent, admin, reviewer):
    made = Api(shown_once(reviewer.browser.post(OWN, project="support", label="Laptop")))
    assert made.approve(agent.hand_off())["review"]["verdicts"][0]["by"]["name"] == "reviewer"
    assert "Laptop" in reviewer.browser.read(OWN)
    assert "Laptop" not in admin.browser.read(OWN)
    done(reviewer.browser.post(f"{OWN}{find_key(made.key).pk}/revoke"))
    refused(made.get("/tasks"), 401, "bad_key")


def test_a_project_can_forbid_personal_keys(admin, reviewer):
    done(admin.browser.post(SETTINGS, was_allows_personal_keys="on"))
    says(reviewer.browser.post(OWN, project="support"), 403, "does not allow personal keys")
    refused(reviewer.get("/tasks"), 403, "personal_keys_forbidden")
