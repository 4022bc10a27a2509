"""A real server that is sent more than it can take. To make that certain, the test holds the write lock meanwhile."""

import json
import select
from contextlib import ExitStack

import pytest

from handoffs.actors import COMMAND_LINE
from handoffs.db.transaction import project_transaction
from handoffs.models import Event
from handoffs.projects.management import create_project
from handrail.cli import remote
from handrail.server.lanes import BULK, WRITES
from tests.support.clients import Api, agent_of, http, ok, refused
from tests.support.programs import eventually
from tests.support.servers import SHORT_MINUTE, Server, handrail_after
from tests.support.sockets import answer, connect, head
from tests.support.waiters import Waiter

QUEUED = 30
A_SPAN = {"scopeSpans": [{"spans": [{"traceId": "1" * 32, "spanId": "2" * 16, "name": "step"}]}]}
SMALL_AND_PATIENT = f"""
from handrail.server import lanes, limits
from handrail.sqlite import base
base.PATIENCE, limits.WAITERS = 60, 4
vars(lanes.WRITES).update(queued_each={QUEUED}, patience=60)
vars(lanes.BULK).update(queued_each=1, patience=60)
"""


@pytest.mark.once
def test_under_overload_people_and_other_projects_go_first_and_the_surplus_is_refused(
    environment, project, agent, admin
):
    def post(api, path, body):
        content = json.dumps(body).encode()
        connection = stack.enter_context(connect(server))
        connection.sendall(head("POST", path, api.key, Content_Type="application/json", Content_Length=len(content)))
        connection.sendall(content)
        return connection

    def overfill(path, body, room):
        """Send one request more than there is room for. Return the refusal, and the other connections."""
        connections = [post(agent, path, body) for _ in range(room + 1)]
        [surplus] = select.select(connections, [], [], 20)[0]
        return answer(surplus), [each for each in connections if each is not surplus]

    variables = environment | {"HANDRAIL_METRICS_TOKEN": "scraper"}
    with Server(variables, command=handrail_after(SMALL_AND_PATIENT)) as server, ExitStack() as stack:
        agent.url = admin.url = admin.browser.url = server.url
        neighbour = agent_of(create_project("quiet", by=COMMAND_LINE), server.url)
        handoff, note = agent.hand_off(), {"kind": "note", "task_ref": "SUP-2", "summary": "One of many"}
        card, path = handoff["review"], f"/handoffs/{handoff['id']}"
        approval = {"verdict": "approve", "digest": card["digest"]}
        assert (neighbour.cards(), len(admin.cards())) == ([], 1)

        waiters = [stack.enter_context(Waiter(agent, path)) for _ in range(3)]
        assert all(waiter.is_waiting(0.1) for waiter in waiters)
        refused(agent.get(path, wait=60), 503, "busy")  # One project may have three of the four places.
        ok(neighbour.get("/events", wait=0.1))

        with project_transaction(project.pk):
            (status, body), writes = overfill("/api/v1/handoffs", note, WRITES.threads_each + QUEUED)
            assert (status, json.loads(body)["code"]) == (503, "busy")
            (status, body), traces = overfill("/v1/traces", {"resourceSpans": [A_SPAN]}, BULK.threads_each + 1)
            assert (status, json.loads(body)["code"]) == (503, 14)  # gRPC's UNAVAILABLE
            verdict = post(admin, f"/api/v1/reviews/{card['id']}/verdicts", approval)
            neighbours = post(neighbour, "/api/v1/handoffs", note)

            assert agent.post("/handoffs", note).headers["Retry-After"] == "1"
            assert _call_tool(agent, "save_note", summary="Later")["error"] == "busy"
            assert card["id"] in admin.browser.read("/")
            assert agent.reread(handoff)["status"] == "pending"

        assert {answer(each)[0] for each in (verdict, neighbours, *writes, *traces)} <= {200, 201}
        assert {waiter.answer()["status"] for waiter in waiters} == {"approved"}
        notes = [item for item in agent.items("/handoffs") if item["kind"] == "note"]
        assert len(notes) == len(writes)
        events = Event.objects.order_by("at")
        last_notes = events.filter(handoff_id__in=[item["id"] for item in notes[-10:]])
        assert events.get(type="verdict.given").at < last_notes[0].at
        assert events.filter(project__slug="quiet").last().at < last_notes[0].at
        with http(server.url) as scraper:
            metrics = scraper.get("/metrics", headers={"Authorization": "Bearer scraper"}).text
        assert [line[-3:] for line in metrics.splitlines() if 'lane="writes"' in line] == ["3.0"]
        assert "Traceback" not in server.output


def _call_tool(agent, name, **arguments):
    call = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": name, "arguments": arguments}}
    headers = {"Authorization": f"Bearer {agent.key}", "Accept": "application/json, text/event-stream"}
    with http(agent.url, headers=headers) as client:
        return ok(client.post("/mcp", json=call))["result"]["structuredContent"]


def test_the_rate_limit_holds_across_servers(environment, agent):
    with ExitStack() as stack:
        limited = environment | {"HANDRAIL_RATE_LIMIT": "5"}
        first, second = (Api(agent.key, stack.enter_context(Server(limited)).url) for _ in range(2))

        statuses = [each.post("/tasks").status_code for each in (first, second) * 4]

        assert statuses == [201] * 5 + [429] * 3


@pytest.mark.once
def test_commands_with_a_url_wait_out_the_rate_limit(environment, agent, monkeypatch, capsys):
    monkeypatch.setenv("HANDRAIL_KEY", agent.key)
    with Server(environment | {"HANDRAIL_RATE_LIMIT": "1"}, command=handrail_after(SHORT_MINUTE)) as server:

        def has_waited():
            remote.call(server.url, "POST", "/handoffs/check", data=b"kind: note")
            return "Trying again" in capsys.readouterr().err

        eventually(has_waited)
