import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest
from django.test import Client

from handoffs.models import Person
from tests.support.servers import Server, clean_environment, handrail_after


def test_the_heavy_libraries_wait_until_they_are_used(tmp_path):
    areas = "handrail.accounts.urls, handrail.sso.urls, handrail.slack.urls, handrail.slack.direct"
    code = f"import django, sys; django.setup(); import {areas}; print(*sys.modules)"
    env = clean_environment(HANDRAIL_DATA=str(tmp_path), DJANGO_SETTINGS_MODULE="handrail.settings")
    loaded = set(subprocess.check_output([sys.executable, "-c", code], env=env, text=True).split())
    assert "handrail.sso.views" in loaded
    assert loaded & {"requests", "jwt", "fido2", "qrcode", "cryptography", "slack_sdk"} == set()


def test_the_server_starts_without_the_api_and_the_pages(tmp_path):
    code = "import sys, handrail.asgi; handrail.asgi.application(); print(*sys.modules)"
    env = clean_environment(HANDRAIL_DATA=str(tmp_path))
    loaded = set(subprocess.check_output([sys.executable, "-c", code], env=env, text=True).split())
    assert "handrail.page_urls" in loaded
    assert loaded & {"handrail.api", "handrail.pages.inbox.views", "yaml", "cryptography"} == set()


def test_first_requests_of_every_kind_can_arrive_at_once(environment, agent, admin):
    pages = ("/", "/search?q=x", "/p/support/tasks", "/p/support/briefing", "/p/support/insights", "/p/support/policy")
    calls = ("/api/v1/tasks", "/api/v1/briefing", "/api/v1/docs")
    client = Client()
    client.force_login(Person.objects.get())
    cookies = {name: each.value for name, each in client.cookies.items()}

    def status_of(url):
        headers = {"Authorization": f"Bearer {agent.key}"}
        return httpx.get(url, cookies=cookies, headers=headers, timeout=60, trust_env=False).status_code

    with Server(environment) as server, ThreadPoolExecutor(9) as threads:
        assert list(threads.map(status_of, [server.url + path for path in pages + calls])) == [200] * 9


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux forks for this.")
def test_a_first_start_leaves_migrations_and_the_demo_out_of_the_servers_memory(tmp_path):
    report = "print('loaded:', *sys.modules)"
    code = f"import sys, uvicorn; uvicorn.Server.run = lambda *_, **__: {report}"
    command = [*handrail_after(code), "serve", "--port", "0", "--demo"]
    output = subprocess.check_output(command, env=clean_environment(HANDRAIL_DATA=str(tmp_path)), text=True)

    greeting, loaded = output.split("loaded:")
    assert greeting.count("Open the demo") == 1
    assert "handrail.schema" in loaded.split()
    assert {"handrail.demo", "handoffs.migrations.0001_initial"} & set(loaded.split()) == set()
