"""With no broker, `serve` does it all."""

import subprocess
import sys
import threading
from pathlib import Path

import pytest

from handoffs.actors import COMMAND_LINE
from handrail.notifications.destinations import add_webhook
from tests.app.notifications.receivers import receiving
from tests.support.clients import http, ok
from tests.support.programs import eventually
from tests.support.servers import HANDRAIL, Server, clean_environment

pytestmark = pytest.mark.once
CLIENT = Path(__file__).parents[3] / "clients" / "python"


def test_a_worker_with_no_broker_says_why_it_is_not_needed(tmp_path):
    env = clean_environment(HANDRAIL_DATA=str(tmp_path))
    result = subprocess.run([*HANDRAIL, "worker"], env=env, capture_output=True, text=True, check=False)
    assert result.returncode == 1
    assert "needs HANDRAIL_BROKER_URL" in result.stderr


def test_a_stuck_delivery_holds_up_neither_a_deadline_nor_a_stop(environment, settings, project, agent, admin):
    settings.ALLOWED_DESTINATIONS, released = ["127.0.0.1"], threading.Event()
    env = environment | {"HANDRAIL_ALLOWED_DESTINATIONS": "127.0.0.1", "HANDRAIL_DELIVERY_TIMEOUT": "600"}
    with receiving() as receiver, Server(env) as server:
        receiver.before_answering = lambda _: released.wait(120)
        try:
            add_webhook(project, receiver.url, by=COMMAND_LINE)
            ok(admin.put("/policy", "rules: [{then: review, expires_after: 1s}]"))
            eventually(lambda: receiver.requests)
            handoff = agent.hand_off()
            eventually(lambda: agent.reread(handoff)["status"] == "expired", seconds=20)
            server.process.terminate()
            server.process.wait(20)
        finally:
            released.set()


def test_a_waiting_client_comes_back_after_a_restart(environment, agent, reviewer):
    code = "import sys, handrail_client; print(handrail_client.Handrail().wait_for(sys.argv[1]).status)"
    handoff, env = agent.hand_off(), environment | {"HANDRAIL_METRICS_TOKEN": "scraper"}

    def has_a_waiter(server):
        with http(server.url, headers={"Authorization": "Bearer scraper"}) as client:
            return f':{server.process.pid}"}} 1.0' in client.get("/metrics").text

    with Server(env) as first:
        variables = clean_environment(HANDRAIL_URL=first.url, HANDRAIL_KEY=agent.key, no_proxy="*")
        command = [sys.executable, "-c", code, handoff["id"]]
        with subprocess.Popen(command, env=variables, cwd=CLIENT, stdout=subprocess.PIPE, text=True) as client:
            try:
                eventually(lambda: has_a_waiter(first))
                first.process.terminate()
                first.process.wait(30)
                assert "ERROR" not in first.output
                with Server(env, port=first.port) as second:
                    eventually(lambda: has_a_waiter(second))
                    reviewer.approve(handoff)
                    assert client.communicate(timeout=30)[0] == "approved\n"
            finally:
                client.kill()
