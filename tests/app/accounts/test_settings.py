import runpy
import subprocess
import sys

import pytest
from django.core.exceptions import ImproperlyConfigured

from handrail.settings import accounts
from tests.support.servers import clean_environment

CLIENT = {"OIDC_ISSUER": "https://login.example.com/", "OIDC_CLIENT_ID": "handrail", "OIDC_CLIENT_SECRET": "hush"}


@pytest.mark.parametrize(
    ("variables", "complaint"),
    [
        ({"OIDC_ISSUER": "https://login.example.com"}, "needs HANDRAIL_OIDC_CLIENT_ID and HANDRAIL_OIDC_CLIENT_SECRET"),
        (CLIENT | {"OIDC_ISSUER": "http://login.example.com"}, "must look like https://"),
        (CLIENT | {"OIDC_ISSUER": "https://["}, "must look like https://"),
        (CLIENT | {"OIDC_DOMAINS": "example.com, *"}, "must list domains"),
        (CLIENT | {"PASSWORDS": "off"}, "must be 1 or 0"),
        ({"PASSWORDS": "0"}, "needs single sign-on"),
    ],
)
def test_a_mistake_is_named(monkeypatch, variables, complaint):
    for name, value in variables.items():
        monkeypatch.setenv(f"HANDRAIL_{name}", value)
    with pytest.raises(ImproperlyConfigured, match=complaint):
        runpy.run_path(accounts.__file__)


@pytest.mark.slow
def test_the_heavy_libraries_wait_until_they_are_used(tmp_path):
    code = "import django, sys; django.setup(); import handrail.accounts.urls; print(*sys.modules)"
    env = clean_environment(HANDRAIL_DATA=str(tmp_path), DJANGO_SETTINGS_MODULE="handrail.settings")
    loaded = set(subprocess.check_output([sys.executable, "-c", code], env=env, text=True).split())
    assert "handrail.sso.views" in loaded
    assert loaded & {"requests", "jwt", "fido2", "qrcode", "cryptography"} == set()
