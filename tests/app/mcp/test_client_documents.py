"""Apps that name themselves by the address of a metadata document. Every such address here is the test's own server."""

import html
import ssl
import threading
import time
from types import SimpleNamespace

import pytest

from handrail.mcp.oauth import documents
from handrail.notifications.transports import outgoing
from tests.support.client_documents import AUTHORITY, described_app
from tests.support.clients import Browser, ok
from tests.support.mcp_apps import CALLBACK, App, knock

pytestmark = pytest.mark.once


@pytest.fixture
def app(settings, monkeypatch):
    trust = ssl.create_default_context(cadata=AUTHORITY.cert_pem.bytes().decode())
    monkeypatch.setattr(outgoing, "_trust", lambda: trust)
    monkeypatch.setattr(documents, "_kept", {})
    with described_app() as described:
        settings.ALLOWED_DESTINATIONS = [described.site.host]
        yield described


def refusal(who, app, **changes):
    response = who.browser.get(app.page(**{"redirect_uri": CALLBACK} | changes))
    assert (response.status_code, response.headers.get("Location")) == (400, None)
    return html.unescape(response.text)


def test_an_app_signs_in_with_its_address_and_keeps_working_when_its_site_is_down(app, reviewer):
    app.publish(client_name="<b>Desk</b>", token_endpoint_auth_methods_supported=["private_key_jwt", "none"])
    app.site.body = b"\xef\xbb\xbf" + app.site.body
    page = reviewer.browser.read(app.page())
    assert f"published by <b><bdi>{app.site.host}</bdi></b>" in page
    assert "&lt;b&gt;Desk" in page
    code = app.code(reviewer)
    app.site.status = 503

    assert app.exchange(code, client_id=f"{app.id}x").json()["error"] == "invalid_grant"
    assert app.exchange(code, client_secret="x").json()["error"] == "invalid_client"
    tokens = ok(app.refresh(ok(app.exchange(code))))
    assert knock(tokens["access_token"]).status_code == 200
    ok(app.post("/oauth/revoke", token=tokens["refresh_token"]))
    assert knock(tokens["access_token"]).status_code == 401
    [asked] = app.site.requests
    assert (asked.path, asked.headers["accept"], asked.headers.get("cookie")) == (
        "/client.json",
        "application/json",
        None,
    )


def test_a_registered_app_is_shown_without_a_host(reviewer):
    assert "published by" not in reviewer.browser.read(App().page())


def test_a_stranger_cannot_make_handrail_fetch(app, db):
    assert "/accounts/login/" in Browser().get(app.page()).headers["Location"]
    assert app.exchange("guess").json()["error"] == "invalid_grant"
    ok(app.post("/oauth/revoke", token="guess"))
    assert app.site.requests == []


def test_an_address_that_is_malformed_or_private_is_not_fetched(app, reviewer, settings):
    host = app.site.host
    for address in (
        f"http://{host}/c",
        f"https://a@{host}/c",
        *(f"https://{host}{path}" for path in ("", "/", "/c#d")),
    ):
        assert "must be an https address" in refusal(reviewer, app, client_id=address)
    for path in ("/a/../c", "/a/%2E/c", "/a b", "/a\\b", "/é", "/c\n"):
        assert "must be an https address" in refusal(reviewer, app, client_id=f"https://{host}{path}")
    settings.ALLOWED_DESTINATIONS = []
    assert "not a public one" in refusal(reviewer, app)
    assert app.site.requests == []


def test_a_document_that_is_not_valid_is_explained_and_not_kept(app, reviewer):
    for changes, cause in (
        ({"client_id": app.id.upper()}, "exactly the address"),
        ({"client_name": ["Desk"]}, "must be text"),
        ({"redirect_uris": []}, "at least one address"),
        ({"redirect_uris": CALLBACK}, "list of texts"),
        ({"grant_types": ["client_credentials"]}, "must list authorization_code"),
        ({"response_types": ["token"]}, "must list code"),
        ({"client_secret": "x"}, "client secret"),
        ({"token_endpoint_auth_method": "client_secret_post"}, "client secret"),
        ({"token_endpoint_auth_method": "private_key_jwt"}, "must offer the authentication method"),
        ({"padding": "x" * documents.MOST_BYTES}, "limit of 10,000 bytes"),
    ):
        app.publish(**changes)
        assert cause in refusal(reviewer, app), changes
    for app.site.body in (b"", b"[]", b"<p>Internal", b"\xff\xfe\xfd"):
        assert "one JSON object" in refusal(reviewer, app)
    app.publish()
    app.sign_in(reviewer)


def test_only_a_safe_redirect_that_the_document_lists_is_used(app, reviewer):
    app.publish(redirect_uris=[CALLBACK, "javascript:alert(1)", "http://127.0.0.1/back"])
    for other in ("https://other.example/callback", "javascript:alert(1)"):
        assert "has not registered" in refusal(reviewer, app, redirect_uri=other)
    assert "Any program on your computer" in reviewer.browser.read(app.page(redirect_uri="http://127.0.0.1:5173/back"))
    assert "Any program on your computer" not in reviewer.browser.read(app.page())


def test_only_a_prompt_200_from_a_trusted_site_counts(app, reviewer, monkeypatch):
    app.site.headers = {"Location": f"https://{app.site.host}/elsewhere"}
    for app.site.status, cause in ((302, "Redirects are not followed"), (404, "answered 404"), (203, "and not 200")):
        assert cause in refusal(reviewer, app)
    assert {each.path for each in app.site.requests} == {"/client.json"}

    done, app.site.status = threading.Event(), 200
    app.site.before_answering = lambda handler: done.wait(30)
    with monkeypatch.context() as impatient:
        impatient.setattr(documents, "MOST_SECONDS", 0.2)
        assert "did not answer in time" in refusal(reviewer, app)
    done.set()
    with documents._fetching, documents._fetching:
        assert "Try again in a few seconds" in refusal(reviewer, app)
    monkeypatch.setattr(outgoing, "_trust", lambda: ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT))
    assert "certificate is not trusted" in refusal(reviewer, app)


@pytest.mark.parametrize(
    ("header", "seconds"), [("", 300), ("max-age=60", 60), ("max-age=999999", 3600), ("no-store", 0)]
)
def test_a_document_is_kept_as_long_as_its_site_says_up_to_an_hour(app, monkeypatch, header, seconds):
    app.site.headers, start = {"Cache-Control": header}, time.monotonic()

    def name_after(passed):
        monkeypatch.setattr(documents, "time", SimpleNamespace(monotonic=lambda: start + passed))
        return documents.described_client(app.id).name

    assert name_after(0) == "Desk"
    app.publish(client_name="Renamed")
    if seconds:
        assert name_after(seconds - 1) == "Desk"
    assert name_after(seconds) == "Renamed"


def test_only_so_many_documents_are_kept(app, monkeypatch):
    monkeypatch.setattr(documents, "MOST_KEPT", 2)
    for number in (1, 2, 3, 2, 1):
        app.publish(client_id=f"{app.id}{number}")
        documents.described_client(f"{app.id}{number}")
    assert [each.path[-1] for each in app.site.requests] == ["1", "2", "3", "1"]


def test_a_server_without_the_internet_can_make_apps_register(app, reviewer, settings):
    def advertised():
        return ok(Browser().get("/.well-known/oauth-authorization-server"))["client_id_metadata_document_supported"]

    assert advertised() is True
    settings.MCP_CLIENT_DOCUMENTS = False
    assert advertised() is False
    assert "turned off here" in refusal(reviewer, app)
    assert app.site.requests == []
