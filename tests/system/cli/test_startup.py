import subprocess
import sys

from tests.support.servers import clean_environment


def test_the_heavy_libraries_wait_until_they_are_used(tmp_path):
    areas = "handrail.accounts.urls, handrail.sso.urls, handrail.slack.urls, handrail.slack.direct"
    code = f"import django, sys; django.setup(); import {areas}; print(*sys.modules)"
    env = clean_environment(HANDRAIL_DATA=str(tmp_path), DJANGO_SETTINGS_MODULE="handrail.settings")
    loaded = set(subprocess.check_output([sys.executable, "-c", code], env=env, text=True).split())
    assert "handrail.sso.views" in loaded
    assert loaded & {"requests", "jwt", "fido2", "qrcode", "cryptography", "slack_sdk"} == set()
