"""SIGKILL at random moments under mixed load, and proof that the checks made afterwards can fail."""

import random
import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime

import httpx
import pytest
from django.db import connection, transaction
from handrail_client import flows

from decisions.lifecycle import operations
from handoffs.digests import digest
from handrail.models import IdempotencyKey
from tests.support.clients import http
from tests.support.programs import eventually
from tests.support.servers import HANDRAIL, Server
from tests.system.faults.form import LONG, SEED
from tests.system.faults.load import Load, breaches

KILLS, CLIENTS = 100 if LONG else 3, 4


class Wire(httpx.HTTPTransport):
    """The way to whichever server is running. It notes each write that was sent and never answered."""

    def __init__(self):
        super().__init__(verify=False, limits=httpx.Limits(max_keepalive_connections=0))
        self.port, self.is_up, self.kills = None, threading.Event(), 0
        self.statuses, self.cut = [], []

    def handle_request(self, request):
        # Waiting here keeps the client's pauses short, so that every client is busy at every kill.
        assert self.is_up.wait(100)
        request.url, kill = request.url.copy_with(host="127.0.0.1", port=self.port), self.kills
        try:
            response = super().handle_request(request)
            response.read()
        except (httpx.ReadError, httpx.RemoteProtocolError):
            if key := request.headers.get("Idempotency-Key"):
                self.cut.append((kill, key, datetime.now(UTC)))
            raise
        self.statuses.append(response.status_code)
        return response

    def __exit__(self, *_):
        """It outlives each of the client's calls."""


def kill_again_and_again(environment, load, wire):
    chance, is_over = random.Random(SEED), threading.Event()

    def serve_for(answers):
        wanted = len(wire.statuses) + answers
        wire.port = server.port
        wire.is_up.set()
        eventually(lambda: len(wire.statuses) >= wanted or any(client.done() for client in clients), 60)

    with ThreadPoolExecutor(CLIENTS) as pool:
        clients = [pool.submit(load.work, is_over.is_set) for _ in range(CLIENTS)]
        try:
            while wire.kills < KILLS and not any(client.done() for client in clients):
                with Server(environment) as server:
                    serve_for(chance.randint(1, 60))
                    time.sleep(chance.uniform(0, 0.05))
                    wire.is_up.clear()
                    server.process.kill()
                    server.process.wait()
                    wire.kills += 1
                    assert "Traceback" not in server.output
        finally:
            is_over.set()
            with Server(environment) as server:
                serve_for(0)
                for client in clients:
                    client.result()


def committed_before_the_cut(wire, project):
    written = dict(IdempotencyKey.objects.filter(project=project).values_list("key", "created_at"))
    actors = {(actor["type"], actor["name"]) for actor in project.events.values_list("actor", flat=True)}
    return {key for _, key, at in wire.cut for actor in actors if written.get(digest([*actor, key]), at) < at}


def test_a_killed_server_loses_nothing_and_doubles_nothing(
    environment, project, agent, approver, monkeypatch, record_property
):
    load, wire = Load(agent, approver, rivals=2), Wire()
    monkeypatch.setattr(flows, "_options", lambda url: {"transport": wire, "trust_env": False})
    connection.close()  # An open connection would spare SQLite its recovery from a crash.

    kill_again_and_again(environment | {"HANDRAIL_RATE_LIMIT": "0"}, load, wire)

    assert breaches(load, project) == {}
    assert [status for status in wire.statuses if status >= 500] == []
    in_flight, committed = len({kill for kill, *_ in wire.cut}), len(committed_before_the_cut(wire, project))
    assert wire.kills == KILLS
    assert in_flight > KILLS / 2
    if LONG:
        assert committed, "no kill fell between a commit and its reply"
        subprocess.run([*HANDRAIL, "verify"], env=environment, check=True)
    record_property(
        "figures",
        f"seed {SEED}, {KILLS} kills, {in_flight} with a write in flight; {len(wire.cut)} writes cut off, "
        f"{committed} of them committed; {load.told.total()} facts acknowledged; "
        f"{sum(map(len, load.grants.values()))} refunds, {load.ruled_out.total()} lost grants put to a person",
    )


@pytest.mark.once
class TestTheChecksCanFail:
    """The same load in this process, with one safeguard broken each time."""

    @pytest.fixture
    def run(self, project, agent, approver, monkeypatch):
        def run(path=None, fault=None):
            def answer(request):
                with http() as client:
                    return fault(client.send, request) if path and path in request.url.path else client.send(request)

            monkeypatch.setattr(flows, "_options", lambda url: {"transport": httpx.MockTransport(answer)})
            load = Load(agent, approver, rivals=1)
            load.round(0)
            return load

        return run

    @staticmethod
    def twice(send, request):
        send(request)
        return send(request)

    def twice_with_no_key(self, send, request):
        del request.headers["Idempotency-Key"]
        return self.twice(send, request)

    def test_with_nothing_broken_a_repeat_is_no_breach(self, run, project):
        assert breaches(run("/memory", self.twice), project) == {}

    def test_an_answer_without_a_commit(self, run, project):
        def undone(send, request):
            with transaction.atomic():
                response = send(request)
                transaction.set_rollback(True)
            return response

        assert list(breaches(run("/result", undone), project)) == ["lost"]

    def test_a_retry_without_its_key(self, run, project):
        assert list(breaches(run("/memory", self.twice_with_no_key), project)) == ["doubled"]

    def test_a_start_without_its_guard(self, run, project, monkeypatch):
        monkeypatch.setattr(operations, "is_under_way", lambda handoff: False)
        assert "granted twice" in breaches(run("/start", self.twice_with_no_key), project)

    def test_an_event_that_is_missing(self, run, project):
        load = run()
        project.events.filter(type="operation.started").delete()
        assert list(breaches(load, project)) == ["unverified"]
