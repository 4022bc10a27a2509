"""Single sign-on with oidc-provider, which is OpenID Certified, over TLS and from another site than Handrail's."""

import json
import re
import shutil
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urljoin

import httpx
import pytest
import trustme
from playwright.sync_api import expect

from handoffs.models import Person, Role
from handoffs.projects.roles import role_in
from handrail.accounts import create_link
from handrail.administration.invitations import invite
from tests.app.accounts.ways import Visitor, code_of, provider_settings
from tests.support import programs
from tests.support.browsers import chromium, press
from tests.support.environments import ROOT, node_path
from tests.support.forms import forms_in
from tests.support.servers import Running, Server, clean_environment

pytestmark = pytest.mark.once
PROVIDER = Path(__file__).parent / "provider"
AUTHORITY = trustme.CA()
SECRET = "a+secret/with%41=marks:"
ACCOUNTS = {
    "one": {"email": "reviewer@example.com", "email_verified": True},
    "two": {"email": "Night.Shift@example.com", "email_verified": True, "name": "Équipe de nuit"},
}


@pytest.fixture
def authority_file(tmp_path):
    AUTHORITY.cert_pem.write_to_path(path := tmp_path / "authority.pem")
    return str(path)


@contextmanager
def running_provider(folder, handrail_url, **options):
    """Yields the issuer."""
    node_path(PROVIDER)
    node = shutil.which("node", path=node_path(ROOT / "clients/typescript"))  # the provider needs Node 22
    AUTHORITY.issue_cert("localhost").private_key_and_cert_chain_pem.write_to_path(pem := folder / "provider.pem")
    back = f"{handrail_url}/accounts/sso/callback/"
    client = {"client_id": "handrail", "client_secret": SECRET, "redirect_uris": [back]}
    setup = json.dumps({"pem": str(pem), "client": client, "accounts": ACCOUNTS, **options})
    with Running([node, PROVIDER / "serve.js", setup], clean_environment(), ready="The issuer is") as provider:
        yield provider.printed(r"The issuer is (\S+)\n")


def sign_in_at_the_provider(page, login):
    page.get_by_placeholder("Enter any login").fill(login)
    page.get_by_placeholder("and password").fill("any")
    press(page, "Sign-in")
    press(page, "Continue")


def test_people_connect_join_and_sign_in_through_a_browser(
    environment, project, reviewer, admin, authority_file, tmp_path
):
    link, faults, port = create_link(reviewer.person), [], programs.free_port()
    _, token = invite(project, Role.APPROVER, by=admin.person.as_actor())
    with running_provider(tmp_path, f"http://127.0.0.1:{port}") as issuer:
        variables = {
            "HANDRAIL_OIDC_ISSUER": issuer,
            "HANDRAIL_OIDC_CLIENT_ID": "handrail",
            "HANDRAIL_OIDC_CLIENT_SECRET": SECRET,
            "HANDRAIL_OIDC_NAME": "Example ID",
            "HANDRAIL_PASSWORDS": "0",
            "REQUESTS_CA_BUNDLE": authority_file,
            "no_proxy": "*",
        }
        with Server(environment | variables, port=port) as server, chromium(programs.need("chromium")) as browser:

            def new_browser(path):
                page = browser.new_page(base_url=server.url, ignore_https_errors=True)
                page.on("console", lambda said: "Content Security Policy" in said.text and faults.append(said.text))
                page.on("request", lambda sent: sent.url.startswith((server.url, issuer)) or faults.append(sent.url))
                page.goto(path)
                return page

            connect_then_come_back_with_a_code(new_browser(link), server)
            be_refused_then_join_by_invitation(new_browser("/"), token)
            assert "Traceback" not in server.output
    newcomer = Person.objects.get(username="night.shift@example.com")
    assert (newcomer.first_name, role_in(project, newcomer.pk), faults) == ("Équipe de nuit", Role.APPROVER, [])


def connect_then_come_back_with_a_code(page, server):
    press(page, "Sign in")
    page.get_by_title("Your account").click()
    press(page, "Connect")
    sign_in_at_the_provider(page, "one")
    expect(page.get_by_label("E-mail address")).to_have_value("reviewer@example.com")

    page.get_by_role("link", name="Two-step sign-in").click()
    press(page, "Set up")
    expect(page.locator(".qr")).to_be_visible()
    secret = page.locator("pre").inner_text()
    page.get_by_label("Code").fill(code_of(secret))
    press(page, "Turn on")
    press(page, "I have saved them")
    expect(page.get_by_text("10 left")).to_be_visible()

    page.get_by_role("button", name="Sign out").click()
    expect(page.get_by_role("heading", name="Sign in")).to_be_visible()
    page.goto("/p/support/tasks")
    expect(page.get_by_label("Password")).to_have_count(0)
    press(page, "Continue with Example ID")  # the provider still knows them, and asks nothing
    page.get_by_label("Code").fill(code_of(secret, 1))
    press(page, "Sign in")
    expect(page).to_have_url(f"{server.url}/p/support/tasks")


def be_refused_then_join_by_invitation(page, token):
    press(page, "Continue with Example ID")
    page.get_by_role("link", name="Cancel").click()
    expect(page.get_by_text("End-User aborted interaction")).to_be_visible()

    page.goto("/")
    press(page, "Continue with Example ID")
    sign_in_at_the_provider(page, "two")
    expect(page.get_by_text("You have no account here yet")).to_be_visible()

    page.goto(f"/accounts/invitation/{token}")
    press(page, "Continue with Example ID")
    expect(page.get_by_text("Nothing waits for you")).to_be_visible()


def come_back_from(issuer, visitor):
    """Sign in as `two` without a browser, and return Handrail's answer to the provider's."""
    with httpx.Client(verify=False, trust_env=False) as client:
        response = client.get(visitor.get("/accounts/sso/").headers["Location"])
        while not (target := urljoin(issuer, response.headers.get("Location", ""))).startswith("http://localhost/"):
            if response.is_redirect:
                response = client.get(target)
            else:
                (form,) = forms_in(None, response.text, issuer)
                response = client.post(form.action, data=form.fields | {"login": "two", "password": "any"})
    return visitor.get(target.removeprefix("http://localhost"))


def test_the_certificate_and_the_secret_are_checked(db, settings, monkeypatch, caplog, authority_file, tmp_path):
    monkeypatch.setenv("no_proxy", "*")
    # With only this method, the secret travels in a header, where its + and % must be escaped.
    with running_provider(tmp_path, "http://localhost", clientAuthMethods=["client_secret_basic"]) as issuer:
        settings.OIDC, visitor = provider_settings(issuer) | {"domains": ["example.com"]}, Visitor()
        assert visitor.get("/accounts/sso/").status_code == 502
        assert re.search("CERTIFICATE_VERIFY_FAILED.*REQUESTS_CA_BUNDLE", caplog.text)

        monkeypatch.setenv("REQUESTS_CA_BUNDLE", authority_file)
        assert (come_back_from(issuer, visitor).status_code, visitor.username) == (502, None)
        assert "invalid_client" in caplog.text

        settings.OIDC["client_secret"] = SECRET
        come_back_from(issuer, visitor)
        assert visitor.username == "night.shift@example.com"


def test_a_client_may_be_registered_for_either_way_of_sending_its_secret(
    db, settings, monkeypatch, authority_file, tmp_path
):
    monkeypatch.setenv("no_proxy", "*")
    monkeypatch.setenv("REQUESTS_CA_BUNDLE", authority_file)
    # A client that names no method has the standard's default, which is the header.
    others = [{"client_id": "urn:header"}, {"client_id": "body", "token_endpoint_auth_method": "client_secret_post"}]
    with running_provider(tmp_path, "http://localhost", otherClients=others) as issuer:

        def signs_in(client_id, method):
            client = {"client_id": client_id, "client_secret": SECRET, "auth_method": method}
            settings.OIDC, visitor = provider_settings(issuer) | client | {"domains": ["example.com"]}, Visitor()
            come_back_from(issuer, visitor)
            return visitor.username is not None

        methods = ("", "client_secret_basic", "client_secret_post")
        assert [signs_in("urn:header", method) for method in methods] == [True, True, False]
        assert [signs_in("body", method) for method in methods] == [True, False, True]
