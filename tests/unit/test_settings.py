import runpy

import pytest
from django.core.exceptions import ImproperlyConfigured

from handrail.settings import accounts, slack

CLIENT = {"OIDC_ISSUER": "https://login.example.com/", "OIDC_CLIENT_ID": "handrail", "OIDC_CLIENT_SECRET": "hush"}


@pytest.mark.parametrize(
    ("variables", "complaint"),
    [
        ({"OIDC_ISSUER": "https://login.example.com"}, "needs HANDRAIL_OIDC_CLIENT_ID and HANDRAIL_OIDC_CLIENT_SECRET"),
        (CLIENT | {"OIDC_ISSUER": "http://login.example.com"}, "must look like https://"),
        (CLIENT | {"OIDC_ISSUER": "https://["}, "must look like https://"),
        (CLIENT | {"OIDC_DOMAINS": "example.com, *"}, "must list domains"),
        (CLIENT | {"OIDC_AUTH_METHOD": "basic"}, "must be client_secret_basic or client_secret_post"),
        (CLIENT | {"PASSWORDS": "off"}, "must be 1 or 0"),
        ({"PASSWORDS": "0"}, "needs single sign-on"),
    ],
)
def test_a_mistake_is_named(monkeypatch, variables, complaint):
    for name, value in variables.items():
        monkeypatch.setenv(f"HANDRAIL_{name}", value)
    with pytest.raises(ImproperlyConfigured, match=complaint):
        runpy.run_path(accounts.__file__)


@pytest.mark.parametrize(
    "address", ["http://slack.example/api/", "slack.example", "https://[", "https://slack.example:x/"]
)
def test_slack_s_address_must_be_https(monkeypatch, address):
    monkeypatch.setenv("HANDRAIL_SLACK_API_URL", address)
    with pytest.raises(ImproperlyConfigured, match="must look like https://"):
        runpy.run_path(slack.__file__)
