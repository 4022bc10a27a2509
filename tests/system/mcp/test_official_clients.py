"""The TypeScript client, and the Python client's way through the browser."""

import json
import queue
import subprocess
from pathlib import Path

import pytest
from anyio.from_thread import start_blocking_portal
from django.contrib.auth.hashers import make_password
from django.db import connections
from playwright.sync_api import expect

from handoffs.actors import COMMAND_LINE
from handoffs.models import Role
from handoffs.projects.management import create_project, give_role
from handrail.mcp.tools import TOOLS
from tests.support import programs
from tests.support.browsers import chromium, press
from tests.support.client_documents import AUTHORITY, described_app
from tests.support.clients import Browser, http
from tests.support.environments import agent_environment, node_path
from tests.support.mcp_apps import official_client
from tests.support.programs import eventually
from tests.support.servers import Server

NODE = Path(__file__).parent / "node"


@pytest.mark.once
def test_the_typescript_client_lists_and_calls_the_tools(server, agent, reviewer):
    env = agent_environment(agent, PATH=node_path(NODE))
    with subprocess.Popen(["node", "call.mjs"], cwd=NODE, env=env, stdout=subprocess.PIPE) as process:
        try:
            reviewer.approve(eventually(agent.cards)[0])
            seen = json.loads(process.communicate(timeout=60)[0])
        finally:
            process.kill()
    assert seen["tools"] == list(TOOLS)
    assert seen["incomplete"]["isError"]
    assert "allowed_next_action" in seen["incomplete"]["content"][0]["text"]
    assert seen["result"]["structuredContent"]["status"] == "approved"
    assert "Draft clause 4" in seen["briefing"]["content"][0]["text"]
    assert "Draft clause 4" in seen["prompt"]["messages"][0]["content"]["text"]
    first, retried, repeated = (note["structuredContent"]["handoff_id"] for note in seen["notes"])
    assert first == retried != repeated


@pytest.mark.once
def test_the_typescript_client_signs_in_and_refreshes(server, agent, reviewer):
    env, pipe = agent_environment(agent, PATH=node_path(NODE)), subprocess.PIPE
    with subprocess.Popen(["node", "sign-in.mjs"], cwd=NODE, env=env, stdin=pipe, stdout=pipe, text=True) as process:
        try:
            choices = {"answer": "allow", "project": "support", "agent": "editor", "access": "write"}
            callback = reviewer.browser.post(process.stdout.readline().strip(), **choices).headers["Location"]
            process.communicate(callback, timeout=60)
        finally:
            process.kill()
    assert [note["from"] for note in agent.items("/handoffs")] == ["editor"]


@pytest.mark.once
def test_the_python_client_signs_in_through_the_browser(server, admin, monkeypatch):
    from mcp.client.oauth import BrowserAuth

    monkeypatch.setenv("DJANGO_ALLOW_ASYNC_UNSAFE", "true")  # Playwright keeps an event loop on this thread
    monkeypatch.setenv("no_proxy", "*")
    admin.person.password = make_password("a long way down", hasher="pbkdf2_sha256")  # one that the server knows
    admin.person.save()
    give_role(create_project("billing", by=COMMAND_LINE), admin.person, Role.ADMIN, by=COMMAND_LINE)
    opened = queue.Queue()

    async def open_url(url):
        opened.put(url)

    async def work():
        async with official_client(server.url, auth=BrowserAuth("Claude Code (handrail)", open_url=open_url)) as client:
            await client.call_tool("save_note", {"task_ref": "SUP-1", "summary": "Halfway"})
            return await client.call_tool("propose_decision", {"text": "Ship on Fridays"})

    with start_blocking_portal() as portal, chromium(programs.need("chromium")) as browser:
        working, page = portal.start_task_soon(work), browser.new_page()
        page.goto(opened.get(timeout=30))
        page.get_by_label("Username").fill("admin")
        page.get_by_label("Password").fill("a long way down")
        press(page, "Sign in")
        expect(page.locator(".callout")).to_contain_text("an app on your computer")
        expect(page.get_by_label("Agent name")).to_have_value("claude-code")
        page.get_by_label("Project").first.select_option("support")
        page.get_by_label("Agent name").fill("coder")
        press(page, "Allow")
        assert working.result(30).structured_content["state"] == "open"

        page.goto(f"{server.url}/accounts/apps/")
        expect(page.locator("main li")).to_contain_text("As coder in Support")
        press(page, "Revoke")
        expect(page.locator("main")).to_contain_text("No app is connected")
        connections.close_all()

    (note,), (proposal,) = admin.items("/handoffs"), admin.items("/decisions")
    assert (note["from"], note["actor"]["type"], note["actor"]["works_for"]) == ("coder", "agent", "admin")
    assert (proposal["status"], proposal["proposed_by"]["type"]) == ("proposed", "agent")


@pytest.mark.once
def test_the_python_client_signs_in_with_a_metadata_document(environment, reviewer, tmp_path, monkeypatch):
    from mcp.client.oauth import BrowserAuth

    monkeypatch.setenv("no_proxy", "*")
    AUTHORITY.cert_pem.write_to_path(tmp_path / "authority.pem")
    opened = queue.Queue()

    async def open_url(url):
        opened.put(url)

    async def work():
        auth = BrowserAuth("Not the published name", client_metadata_url=app.id, open_url=open_url)
        async with official_client(server.url, auth=auth) as client:
            return await client.call_tool("save_note", {"task_ref": "SUP-1", "summary": "Halfway"})

    with described_app() as app:
        app.publish(redirect_uris=["http://127.0.0.1/cimd/callback"])
        trusting = {"SSL_CERT_FILE": str(tmp_path / "authority.pem"), "HANDRAIL_ALLOWED_DESTINATIONS": app.site.host}
        with Server(environment | trusting) as server, start_blocking_portal() as portal, http(server.url) as web:
            working, browser = portal.start_task_soon(work), Browser(reviewer.person, server.url)
            page = web.get(opened.get(timeout=30)).headers["Location"]
            shown = browser.read(page)
            assert ("“<bdi>Desk</bdi>”" in shown, f"<bdi>{app.site.host}</bdi>" in shown) == (True, True)
            allowed = browser.post(page, answer="allow", project="support", agent="desk", access="write")
            web.get(allowed.headers["Location"])
            assert not working.result(30).is_error

    assert [note["from"] for note in reviewer.items("/handoffs")] == ["desk"]
