"""Browser sign-in, one request at a time."""

import html
import re

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from decisions.audit.verify import verify
from handoffs.actors import COMMAND_LINE
from handoffs.models import Member, Person, Role
from handoffs.projects.keys import revoke_key
from handoffs.projects.management import give_role
from handrail.connected_apps.models import Connection, Token
from tests.support.clients import Api, Browser, agent_of, later, ok, refused
from tests.support.mcp_apps import CALLBACK, App, answer_in, knock, register
from tests.support.races import at_once


@pytest.fixture
def app():
    return App()


def oauth_error(response, code):
    assert (response.status_code, response.json()["error"]) == (401 if code == "invalid_client" else 400, code)


def opens(tokens):
    return knock(tokens["access_token"]).status_code == 200


def test_a_stranger_is_led_to_the_sign_in(db):
    for response in (knock(None), Browser().get("/mcp")):
        refused(response, 401, "key_required")
    metadata = re.search(r'resource_metadata="(.*?)"', response.headers["WWW-Authenticate"])[1]
    resource = ok(Browser().get(metadata))
    assert resource["resource"] == "http://localhost/mcp"
    server = ok(Browser().get(f"{resource['authorization_servers'][0]}/.well-known/oauth-authorization-server"))
    assert server["code_challenge_methods_supported"] == ["S256"]
    assert server["grant_types_supported"] == ["authorization_code", "refresh_token"]


def test_a_personal_key_is_refused_with_the_reason(admin):
    assert "agent key" in refused(knock(admin.key), 403, "personal_key_refused")["detail"]


@pytest.mark.parametrize(
    ("origin", "status"),
    [
        ("https://other.example", 403),
        ("null", 403),
        ("http://[", 403),
        ("https://app.example", 200),
        ("http://localhost:6274", 200),
        ("vscode-file://vscode-app", 200),
    ],
)
def test_pages_of_other_sites_are_refused(app, reviewer, origin, status):
    assert knock(app.sign_in(reviewer)["access_token"], Origin=origin).status_code == status


def test_registering_stores_nothing(db):
    with CaptureQueriesContext(connection) as queries:
        first, second = (App(token_endpoint_auth_method=None).details for _ in range(2))
    assert len(queries) == 0
    assert first["client_secret"] != second["client_secret"]


@pytest.mark.parametrize(
    "uris",
    [
        None,
        CALLBACK,
        [1],
        [CALLBACK] * 11,
        [f"{CALLBACK}/{'x' * 1000}"],
        *(
            [uri]
            for uri in (
                "/callback",
                "http://app.example/",
                "http://localhost.app.example/",
                "JavaScript:alert(1)",
                "data:text/html,x",
                "https:app.example",
                "https://claude.example@app.example/",
                "https://app.example\\.claude.example/",
                "https://аpp.example/",
                "https://app.example:x/",
                "https://[/",
                f"{CALLBACK}#x",
                f"{CALLBACK}\n",
            )
        ),
    ],
)
def test_unsafe_redirects_cannot_be_registered(uris):
    oauth_error(register(redirect_uris=uris), "invalid_redirect_uri")


@pytest.mark.parametrize(
    "details", [{"client_name": ["x"]}, {"grant_types": ["password"]}, {"token_endpoint_auth_method": {"a": 1}}]
)
def test_other_bad_details_are_named(details):
    response = register(**details)
    oauth_error(response, "invalid_client_metadata")
    assert next(iter(details)) in response.json()["error_description"]


@pytest.mark.parametrize(
    ("registered", "asked"),
    [
        ("http://localhost:1/cb", "http://localhost:5000/cb"),
        ("http://[::1]/cb", "http://[::1]:5000/cb"),
        ("cursor://editor.mcp/oauth/callback", "cursor://editor.mcp/oauth/callback"),
        (f"{CALLBACK}?a=1", f"{CALLBACK}?a=1"),
    ],
)
def test_desktop_apps_get_their_code(reviewer, registered, asked):
    app = App(redirect_uris=[registered])
    address = app.consent(reviewer, app.page(redirect_uri=asked)).headers["Location"]
    answer = answer_in(address)
    assert address.startswith(asked)
    assert (answer["state"], answer["iss"]) == ("a b&c", "http://localhost")
    assert opens(ok(app.exchange(answer["code"], redirect_uri=asked)))


def test_nothing_goes_to_an_unregistered_address_or_client(app, reviewer):
    others = ("https://other.example/callback", f"{CALLBACK}/x", "https://app.example:8443/callback")
    pages = [app.page(redirect_uri=uri) for uri in others] + [app.page(client_id=id) for id in (None, f"x{app.id}")]
    for page in [*pages, f"{app.page()}&redirect_uri=https://other.example/"]:
        for response in (reviewer.browser.get(page), app.consent(reviewer, page)):
            assert response.status_code == 400
            assert ".example" not in response.text
    assert not Connection.objects.exists()


@pytest.mark.parametrize(
    ("changes", "error"),
    [
        ({"code_challenge_method": "plain"}, "invalid_request"),
        ({"code_challenge_method": None}, "invalid_request"),
        ({"code_challenge": None}, "invalid_request"),
        ({"response_type": "token"}, "unsupported_response_type"),
        ({"resource": "https://other.example/mcp"}, "invalid_target"),
    ],
)
def test_a_bad_request_is_explained_with_a_link_back(app, reviewer, changes, error):
    response = app.consent(reviewer, app.page(**changes))
    assert response.status_code == 400
    assert answer_in(html.unescape(re.search(rf'href="({CALLBACK}.*?)"', response.text)[1]))["error"] == error
    assert not Connection.objects.exists()


def test_cancelling_and_forging_allow_nothing(app, reviewer):
    assert answer_in(app.consent(reviewer, answer="cancel").headers["Location"])["error"] == "access_denied"
    assert app.consent(reviewer, csrfmiddlewaretoken="f" * 32).status_code == 403
    assert not Connection.objects.exists()


def test_people_can_give_only_what_they_have(app, viewer, outsider):
    assert app.consent(outsider, access="read").status_code == 404
    assert app.consent(viewer).status_code == 403
    assert not Connection.objects.exists()
    assert 'value="write"' not in viewer.browser.read(app.page())
    assert app.sign_in(viewer, access="read")["scope"] == "read"


def test_an_app_that_asks_only_to_read_gets_no_more(app, reviewer):
    assert app.sign_in(reviewer, app.page(scope="read"))["scope"] == "read"


@pytest.mark.parametrize("name", [" ", "a\nb", "x" * 201])
def test_the_agent_needs_a_name(app, reviewer, name):
    response = app.consent(reviewer, agent=name)
    assert response.status_code in (400, 422)
    assert 'role="alert"' in response.text


def test_an_apps_name_stays_text(reviewer):
    app = App(client_name="<img src=x>\u202e\x00\n" + "x" * 500)
    app.sign_in(reviewer)
    for page in (reviewer.browser.read(app.page()), reviewer.browser.read("/accounts/apps/")):
        assert "<img" not in page
        assert "&lt;img src=x&gt;<mark" in page
        assert "x" * 60 not in page


def test_a_code_needs_its_verifier_client_redirect_and_resource(app, reviewer):
    code = app.code(reviewer)
    oauth_error(app.exchange(code, code_verifier="w" * 43), "invalid_grant")
    oauth_error(app.exchange(code, code_verifier="é\x00"), "invalid_grant")
    oauth_error(app.exchange(code, code_verifier=""), "invalid_request")
    oauth_error(App().exchange(code), "invalid_grant")
    oauth_error(app.exchange(code, client_id="x"), "invalid_client")
    oauth_error(app.exchange(code, redirect_uri=f"{CALLBACK}/x"), "invalid_request")
    oauth_error(app.exchange(code, resource="https://other.example/mcp"), "invalid_target")
    oauth_error(app.exchange(code, grant_type="password"), "unsupported_grant_type")
    oauth_error(app.refresh({"refresh_token": code}), "invalid_grant")
    with later(minutes=6):
        oauth_error(app.exchange(code), "invalid_grant")
    assert opens(ok(app.exchange(code, resource="http://LOCALHOST:80/mcp/")))


def test_a_reused_code_ends_what_it_gave(app, project, reviewer):
    code = app.code(reviewer)
    tokens = ok(app.exchange(code))
    oauth_error(app.exchange(code), "invalid_grant")
    assert not opens(tokens)
    verify(project.pk)


def test_a_code_sent_twice_at_once_is_exchanged_once(transactional_db, app, reviewer):
    code = app.code(reviewer)
    assert sorted(response.status_code for response in at_once(*[lambda: app.exchange(code)] * 3)) == [200, 400, 400]


def test_a_client_with_a_secret_must_show_it(reviewer):
    app = App(token_endpoint_auth_method="client_secret_basic")
    code, secret = app.code(reviewer), app.details["client_secret"]
    oauth_error(app.exchange(code), "invalid_client")
    oauth_error(app.exchange(code, auth=(app.id, "wrong")), "invalid_client")
    tokens = ok(app.exchange(code, auth=(app.id, secret)))
    assert opens(ok(app.refresh(tokens, client_secret=secret)))


def test_refreshing_outlasts_the_access_token_and_a_lost_answer_but_not_a_theft(app, reviewer):
    first = app.sign_in(reviewer)
    with later(hours=2):
        assert 'error="invalid_token"' in knock(first["access_token"]).headers["WWW-Authenticate"]
        oauth_error(App().refresh(first), "invalid_grant")
        ok(app.refresh(first))
        second = ok(app.refresh(first))
        assert opens(second)
    with later(hours=2, minutes=2):
        oauth_error(app.refresh(first), "invalid_grant")
        assert not opens(second)
        oauth_error(app.refresh(second), "invalid_grant")


def test_what_has_lapsed_is_cleared_away(app, reviewer):
    tokens = app.sign_in(reviewer)
    app.code(reviewer)
    with later(days=1):
        ok(app.refresh(tokens))
        assert sorted(Token.objects.exclude(connection__key=None).values_list("kind", flat=True)) == [
            "access",
            "refresh",
            "refresh",
        ]
        app.code(reviewer)
    assert Connection.objects.count() == 2


def test_only_an_access_token_opens_mcp_and_it_opens_nothing_else(app, admin):
    code = app.code(admin)
    tokens = ok(app.exchange(code))
    assert [knock(secret).status_code for secret in (code, tokens["refresh_token"])] == [401, 401]
    assert "only /mcp" in refused(Api(tokens["access_token"]).get("/tasks"), 401, "bad_key")["detail"]


def test_a_token_pasted_into_a_handoff_is_removed(app, admin, agent):
    tokens = app.sign_in(admin)
    stored = agent.hand_off(summary=f"Use {tokens['access_token']} then {tokens['refresh_token']}")["document"]
    assert not re.search("[0-9a-f]{64}", stored["summary"])


@pytest.mark.parametrize("ending", ["page", "app", "key", "left", "deactivated"])
def test_each_ending_stops_both_tokens(app, reviewer, ending):
    tokens, made = app.sign_in(reviewer), Connection.objects.get()
    ok(App().post("/oauth/revoke", token=tokens["refresh_token"]))
    assert opens(tokens)
    {
        "page": lambda: reviewer.browser.post(f"/accounts/apps/{made.pk}/revoke"),
        "app": lambda: ok(app.post("/oauth/revoke", token=tokens["refresh_token"])),
        "key": lambda: revoke_key(made.key, by=COMMAND_LINE),
        "left": lambda: Member.objects.filter(person=reviewer.person).delete(),
        "deactivated": lambda: Person.objects.update(is_active=False),
    }[ending]()
    refused(knock(tokens["access_token"]), 401, "bad_token")
    oauth_error(app.refresh(tokens), "invalid_grant")


def test_a_connection_follows_its_persons_role(app, project, reviewer):
    token = app.sign_in(reviewer)["access_token"]
    assert ok(knock(token)) == {"agent": "desk", "writes": True} == ok(knock(agent_of(project, agent="desk").key))
    give_role(project, reviewer.person, Role.VIEWER, by=COMMAND_LINE)
    assert ok(knock(token))["writes"] is False
    assert "Reads only" in reviewer.browser.read("/accounts/apps/")
