import subprocess

from playwright.sync_api import expect

from tests.support.browsers import press
from tests.support.clients import http
from tests.support.servers import clean_environment


def test_an_admin_connects_an_agent_and_sees_it_arrive(visit, admin, server):
    page = visit(admin, "/p/support/connect")
    press(page, "Make a key")
    key = page.locator("#new-key pre").inner_text()

    span = {"traceId": "a" * 32, "spanId": "b" * 16, "name": "SELECT"}
    spans = {"resourceSpans": [{"scopeSpans": [{"scope": {"name": "sql-tracer"}, "spans": [span]}]}]}
    with http(server.url, headers={"Authorization": f"Bearer {key}"}) as client:
        client.post("/v1/traces", json=spans).raise_for_status()
    expect(page.locator("main")).to_contain_text("1 received, 0 recognised")
    expect(page.locator("main")).to_contain_text("1 from sql-tracer")

    command = page.locator("#way-curl pre").inner_text()
    subprocess.run(command, shell=True, check=True, env=clean_environment(no_proxy="*"), capture_output=True)
    expect(page.locator("main")).to_contain_text("The first handoff arrived")
    expect(page.locator("#new-key")).to_contain_text(key)
