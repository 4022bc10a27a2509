"""PostgreSQL, Redis, two web processes and a Celery worker, each of them real, and each taken away in turn."""

import base64
import json
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace
from urllib.parse import urlsplit
from uuid import UUID

import pytest
import redis
from standardwebhooks.webhooks import Webhook

from handrail.server.background.jobs import SHARED
from tests.support import programs
from tests.support.clients import Api, http, ok, refused
from tests.support.programs import eventually
from tests.support.servers import HANDRAIL, Server, Worker, clean_environment
from tests.support.waiters import Waiter

pytestmark = pytest.mark.once
SEED = """
import json, os
from decisions.policy.saving import start_project
from handoffs.actors import COMMAND_LINE as by
from handoffs.projects.keys import create_key
from handoffs.projects.management import give_role
from handrail.accounts import create_link, save_person
from handrail.notifications.destinations import add_webhook
from handoffs.models import Role

project, admin = start_project("support", by=by), save_person("admin")
give_role(project, admin, Role.ADMIN, by=by)
keys = create_key(project, by=by), create_key(project, person=admin, by=by)
secret = add_webhook(project, os.environ["RECEIVER"], by=by, event_types=["handoff.*"])[1]
print(json.dumps([*keys, secret, create_link(admin)]))
"""


class Hook(BaseHTTPRequestHandler):
    def do_POST(self):
        request = self.rfile.read(int(self.headers["Content-Length"])), dict(self.headers)
        if self.server.answers.is_set():
            self.server.accepted.append(request)
            self.send_response(204)
            self.end_headers()
        else:
            self.server.held.append(request)
            self.server.answers.wait()

    def log_message(self, *_):
        pass


@contextmanager
def receiving():
    with ThreadingHTTPServer(("127.0.0.1", 0), Hook) as receiver:
        receiver.answers, receiver.accepted, receiver.held = threading.Event(), [], []
        receiver.answers.set()
        threading.Thread(target=receiver.serve_forever, args=[0.05]).start()
        try:
            yield receiver
        finally:
            receiver.answers.set()
            receiver.shutdown()


@pytest.fixture
def cluster(tmp_path):
    with ExitStack() as stack:
        it = SimpleNamespace(receiver=stack.enter_context(receiving()), keep=stack.enter_context)
        it.database = it.keep(programs.PostgreSQL(programs.need("postgresql")))
        it.broker = it.keep(programs.Redis(programs.need("redis-server")))
        it.machine = lambda name: clean_environment(
            HANDRAIL_DATA=str(tmp_path / name),
            HANDRAIL_DATABASE_URL=it.database.url,
            HANDRAIL_BROKER_URL=it.broker.url,
            HANDRAIL_SECRET_KEY="the same on every machine",
            HANDRAIL_ALLOWED_DESTINATIONS="127.0.0.1",
            HANDRAIL_DELIVERY_TIMEOUT="2",
            HANDRAIL_METRICS_TOKEN="for the scraper",
            RECEIVER=f"http://127.0.0.1:{it.receiver.server_port}/",
        )
        # All at once on an empty database, so that they race to migrate it.
        with ThreadPoolExecutor() as starting:
            servers = [starting.submit(lambda name: it.keep(Server(it.machine(name))), name) for name in "ab"]
            worker = starting.submit(lambda: it.keep(Worker(it.machine("c"))))
        (it.first, it.second), it.worker = [server.result() for server in servers], worker.result()
        seeded = subprocess.check_output([*HANDRAIL, "shell", "-v0", "-c", SEED], env=it.machine("a"))
        agent, admin, it.secret, it.link = json.loads(seeded)
        it.agent, it.admin = Api(agent, it.first.url), Api(admin, it.second.url)
        yield it


def get(server, path, **options):
    with http(server.url) as client:
        return client.get(path, **options)


def metrics(server):
    return get(server, "/metrics", headers={"Authorization": "Bearer for the scraper"}).text


def await_every_webhook(cluster):
    wanted = {event["seq"] for event in cluster.agent.items("/events") if event["type"].startswith("handoff.")}
    assert wanted
    verify = Webhook(cluster.secret).verify
    eventually(lambda: {verify(*request)["data"]["seq"] for request in cluster.receiver.accepted} == wanted, 60)


def a_verdict_on_one_process_wakes_a_waiter_on_the_other(cluster):
    handoff = cluster.agent.hand_off()
    with Waiter(cluster.agent, f"/handoffs/{handoff['id']}") as waiter:
        eventually(lambda: f':{cluster.first.process.pid}"}} 1.0' in metrics(cluster.first))
        assert f':{cluster.second.process.pid}"}} 0.0' in metrics(cluster.second)
        cluster.admin.approve(handoff)
        assert waiter.answer()["status"] == "approved"
    await_every_webhook(cluster)


def a_session_from_one_process_is_good_on_the_other(cluster):
    with http(cluster.first.url) as browser:
        browser.get(cluster.link)
        browser.post(cluster.link, data={"csrfmiddlewaretoken": browser.cookies["handrail_csrf"]})
        assert browser.get(f"{cluster.second.url}/p/support/tasks").status_code == 200
        cluster.session = browser.cookies["handrail_session"]


def a_message_holds_only_ids_and_flushing_it_loses_nothing(cluster):
    with redis.Redis.from_url(cluster.broker.url) as broker:
        # The worker goes on publishing, but may not read, so that its messages stay in the queue.
        broker.execute_command("ACL", "SETUSER", "default", "-brpop")
        eventually(lambda: broker.execute_command("ACL", "LOG"))
        cluster.agent.hand_off(task_ref="FLUSHED", action="Guard the crown jewels")
        message = eventually(lambda: broker.lindex("handrail.deliveries", 0))
        broker.flushall()
        broker.execute_command("ACL", "SETUSER", "default", "+brpop")
    (destination, delivery, attempts), keywords, _ = json.loads(base64.b64decode(json.loads(message)["body"]))
    assert (str(UUID(destination)), type(delivery), attempts, keywords) == (destination, int, 0, {})
    for secret in ("crown", "FLUSHED", cluster.secret, "127.0.0.1"):
        assert secret.encode() not in message
    await_every_webhook(cluster)
    ids = [headers["webhook-id"] for _, headers in cluster.receiver.accepted]
    assert len(ids) == len(set(ids))


def the_worker_outlives_a_failover(cluster):
    with redis.Redis.from_url(cluster.broker.url) as broker, programs.Redis(programs.need("redis-server")) as primary:
        # A primary that becomes a replica ends each blocking read with UNBLOCKED, and then refuses writes.
        eventually(lambda: broker.info("clients")["blocked_clients"])
        seen = len(cluster.worker.output)
        broker.replicaof("127.0.0.1", urlsplit(primary.url).port)
        eventually(lambda: "Trying to re" in cluster.worker.output[seen:])
        broker.replicaof("NO", "ONE")
    cluster.agent.hand_off(task_ref="FAILED-OVER")
    await_every_webhook(cluster)


def a_killed_worker_and_an_emptied_broker_lose_no_webhook(cluster):
    cluster.receiver.answers.clear()
    cluster.agent.hand_off(task_ref="SUP-2")
    _, interrupted = eventually(lambda: cluster.receiver.held)[0]
    cluster.worker.process.kill()
    cluster.broker.kill()
    cluster.receiver.answers.set()
    ok(cluster.admin.put("/policy", "rules: [{when: {to: late}, then: review, expires_after: 1s}, {then: review}]"))
    late = cluster.agent.hand_off(to="late", task_ref="SUP-3")
    cluster.worker = cluster.keep(Worker(cluster.machine("c")))
    cluster.worker.printed("(Scheduling through the broker failed)")
    eventually(lambda: "handrail_deadline_lag_seconds 0.0" not in metrics(cluster.first))
    assert "handrail_delivery_backlog 0.0" not in metrics(cluster.first)

    cluster.broker.start()
    eventually(lambda: cluster.agent.reread(late)["status"] == "expired", 60)
    await_every_webhook(cluster)
    assert interrupted["webhook-id"] in [headers["webhook-id"] for _, headers in cluster.receiver.accepted]


def everything_recovers_after_both_stores_restart(cluster):
    handoff = cluster.agent.hand_off(task_ref="SUP-4")
    with Waiter(cluster.agent, f"/handoffs/{handoff['id']}") as waiter:
        assert waiter.is_waiting()
        cluster.database.stop()
        cluster.broker.stop()
        page = get(cluster.first, "/", headers={"Cookie": f"handrail_session={cluster.session}"})
        assert "Try again shortly" in page.text
        refused(cluster.admin.try_verdict(handoff, "approve"), 503, "database_unavailable")
        for response in (page, cluster.agent.get("/tasks"), get(cluster.second, "/healthz")):
            assert (response.status_code, response.headers["Retry-After"]) == (503, "1")

        cluster.database.start()
        cluster.broker.start()
        assert [get(server, "/healthz").status_code for server in (cluster.first, cluster.second)] == [200, 200]
        cluster.admin.approve(handoff)
        assert waiter.answer()["status"] == "approved"
    await_every_webhook(cluster)


def deadlines_pass_while_a_receiver_hangs_and_a_web_process_is_dead(cluster):
    cluster.receiver.answers.clear()
    cluster.receiver.held.clear()
    late = cluster.agent.hand_off(to="late", task_ref="SUP-5")
    eventually(lambda: cluster.receiver.held)
    cluster.second.process.kill()
    eventually(lambda: cluster.agent.reread(late)["status"] == "expired")


def the_worker_stops_when_told_to(cluster):
    cluster.worker.process.terminate()
    assert cluster.worker.process.wait(30) == 0
    for each in (cluster.first, cluster.second, cluster.worker):
        assert "different secret key" not in each.output
    assert "Traceback" not in cluster.first.output + cluster.second.output


def ticks_do_not_pile_up_and_a_stray_secret_key_is_named(cluster):
    code = (
        "import django; django.setup()\n"
        "from handrail.server.background.worker import tick\n"
        "from handrail.server.monitoring.peers import compare_secret_keys\n"
        "compare_secret_keys(); [tick() for _ in range(20)]"
    )
    env = cluster.machine("d") | {"HANDRAIL_SECRET_KEY": "", "DJANGO_SETTINGS_MODULE": "handrail.settings"}
    with redis.Redis.from_url(cluster.broker.url) as broker:
        broker.flushall()
        result = subprocess.run([sys.executable, "-c", code], env=env, capture_output=True, text=True, check=True)
        assert broker.llen("handrail") == len(SHARED)
    assert "the same HANDRAIL_SECRET_KEY" in result.stderr


def test_a_cluster_loses_nothing(cluster):
    """One test, since the cluster is costly to start and each step begins where the last one ended."""
    a_verdict_on_one_process_wakes_a_waiter_on_the_other(cluster)
    a_session_from_one_process_is_good_on_the_other(cluster)
    a_message_holds_only_ids_and_flushing_it_loses_nothing(cluster)
    the_worker_outlives_a_failover(cluster)
    a_killed_worker_and_an_emptied_broker_lose_no_webhook(cluster)
    everything_recovers_after_both_stores_restart(cluster)
    deadlines_pass_while_a_receiver_hangs_and_a_web_process_is_dead(cluster)
    the_worker_stops_when_told_to(cluster)
    ticks_do_not_pile_up_and_a_stray_secret_key_is_named(cluster)


@pytest.mark.parametrize("database", ["0", pytest.param("1", marks=pytest.mark.long)])
def test_a_worker_refuses_a_redis_in_cluster_mode(tmp_path, database):
    options = ("--cluster-enabled", "yes", "--cluster-port", str(programs.free_port()), "--dir", str(tmp_path))
    with programs.Redis(programs.need("redis-server"), *options) as broker:
        env = clean_environment(
            HANDRAIL_DATA=str(tmp_path),
            HANDRAIL_DATABASE_URL=f"postgresql:///unused?host={tmp_path}",
            HANDRAIL_BROKER_URL=broker.url.removesuffix("0") + database,
        )
        result = subprocess.run([*HANDRAIL, "worker"], env=env, capture_output=True, text=True, check=False)
    assert result.returncode == 1
    assert result.stderr.startswith("handrail: HANDRAIL_BROKER_URL leads to a Redis in cluster mode")
