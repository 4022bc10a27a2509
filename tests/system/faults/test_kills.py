"""SIGKILL at random moments under mixed load, and proof that the checks made afterwards can fail."""

import random
import subprocess
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest
from django.db import connection, transaction
from handrail_client import flows

from decisions.lifecycle import operations
from decisions.models import RunningTotal
from decisions.policy.totals import running
from decisions.standing import granting
from handoffs import clock
from handoffs.models import FileChunk
from tests.support.clients import http, ok
from tests.support.programs import eventually
from tests.support.servers import HANDRAIL, Server
from tests.system.faults.breaches import breaches
from tests.system.faults.forking import ForkedServers
from tests.system.faults.form import KILLS, LONG, SEED
from tests.system.faults.load import PARTS, POLICY, PRICE, Load

CLIENTS = 4


@pytest.fixture(autouse=True)
def _policy(admin):
    ok(admin.put("/policy", POLICY))


class Wire(httpx.HTTPTransport):
    """The way to whichever server is running. It notes each write that was sent and never answered."""

    def __init__(self, load):
        super().__init__(verify=False, limits=httpx.Limits(max_keepalive_connections=0))
        self.load, self.port, self.is_up, self.kills = load, None, threading.Event(), 0
        self.answers, self.failures = 0, []
        self.cutting_kills = set()  # the numbers of the kills that cut off a write
        self.cut, self.committed = {}, {}  # the part of the load that each write belongs to, by its key
        self.resumed, self._cut_at = 0, {}  # the batches that a kill left half written, and a retry finished

    def handle_request(self, request):
        # Waiting here keeps the client's pauses short, so that every client is busy at every kill.
        assert self.is_up.wait(100)
        request.url, kill = request.url.copy_with(host="127.0.0.1", port=self.port), self.kills
        key = request.headers.get("Idempotency-Key")
        try:
            response = super().handle_request(request)
            response.read()
        except (httpx.ReadError, httpx.RemoteProtocolError):
            if key:
                self.cutting_kills.add(kill)
                self.cut[key], self._cut_at[key] = self.load.doing.part, clock.stamp(clock.now())
            raise
        if key in self.cut and response.headers.get("Idempotent-Replayed"):
            self.committed[key] = self.cut[key]
        elif key in self.cut and request.url.path.endswith("/batch") and response.is_success:
            handoffs = [item["handoff"] for item in response.json()["items"] if item["handoff"]]
            self.resumed += handoffs[0]["created_at"] < self._cut_at[key]
        if response.status_code >= 500 and not _is_overload(response):
            self.failures.append(response.text)
        self.answers += 1
        return response

    def __exit__(self, *_):
        """It outlives each of the client's calls."""


def _is_overload(response):
    """A busy server may ask for a retry, which the client makes. A database that fails after a kill is a fault."""
    return response.status_code == 503 and "Retry-After" in response.headers and response.json()["code"] == "busy"


def kill_again_and_again(environment, load, wire):
    """Go on until KILLS of the kills have cut off a write. One that falls between requests does not count."""
    chance, is_over = random.Random(SEED), threading.Event()

    def serve(port, answers):
        wanted, wire.port = wire.answers + answers, port
        wire.is_up.set()
        eventually(lambda: wire.answers >= wanted or any(client.done() for client in clients), 60)

    with ForkedServers(environment) as servers, ThreadPoolExecutor(CLIENTS) as pool:
        clients = [pool.submit(load.work, is_over.is_set) for _ in range(CLIENTS)]
        try:
            while len(wire.cutting_kills) < KILLS and not any(client.done() for client in clients):
                assert wire.kills < 2 * KILLS + 3, "Most kills fall between requests."
                with servers.one_to_kill() as port:
                    serve(port, chance.randint(1, 24))
                    time.sleep(chance.uniform(0, 0.03))
                    wire.is_up.clear()
                wire.kills += 1
        finally:
            is_over.set()
            with Server(environment) as server:
                serve(server.port, 0)
                for client in clients:
                    client.result()
                assert "Traceback" not in server.output


def test_a_killed_server_loses_nothing_and_doubles_nothing(
    environment, project, agent, approver, monkeypatch, record_property
):
    load = Load(agent, approver, rivals=2)
    wire = Wire(load)
    monkeypatch.setattr(flows, "_options", lambda url: {"transport": wire, "trust_env": False})
    connection.close()  # An open connection would spare SQLite its recovery from a crash.

    kill_again_and_again(environment | {"HANDRAIL_RATE_LIMIT": "0"}, load, wire)

    assert breaches(load, project) == {}
    assert wire.failures == []
    assert len(wire.cutting_kills) >= KILLS
    record_property("figures", figures(load, wire))
    if KILLS >= 200:  # With fewer, chance alone can miss one of these.
        assert set(wire.cut.values()) == set(PARTS), "Some kind of write was never cut off."
        assert wire.committed, "No kill fell between a commit and its reply."
        assert wire.resumed, "No kill fell between two commits of a batch."
    if LONG:
        subprocess.run([*HANDRAIL, "verify"], env=environment, check=True)


def figures(load, wire):
    """Return the rows of the table in docs/promises.md, with this database's column."""
    cut, committed = Counter(wire.cut.values()), Counter(wire.committed.values())
    rows = {
        "Kills that cut off a write": f"{len(wire.cutting_kills)} of {wire.kills}",
        **{f"Writes cut off (already committed): {part}": f"{cut[part]:,} ({committed[part]:,})" for part in PARTS},
        "Batches that a retry finished from half way": f"{wire.resumed:,}",
        "Acknowledged facts compared": f"{load.told.total():,}",
        "Files read back": f"{len(load.files):,}",
        "Refunds (lost grants put to a person)": f"{len(load.grants):,} ({load.ruled_out.total():,})",
    }
    return f"{connection.vendor}, seed {SEED}" + "".join(f"\n| {name} | {value} |" for name, value in rows.items())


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
    def undone(send, request):
        with transaction.atomic():
            response = send(request)
            transaction.set_rollback(True)
        return response

    @staticmethod
    def twice(send, request):
        send(request)
        return send(request)

    def twice_unless_a_start(self, send, request):
        return send(request) if request.url.path.endswith("/start") else self.twice(send, request)

    def twice_with_no_key(self, send, request):
        del request.headers["Idempotency-Key"]
        return self.twice(send, request)

    def test_with_nothing_broken_a_repeat_is_no_breach(self, run, project):
        assert breaches(run("/api", self.twice_unless_a_start), project) == {}

    def test_an_answer_without_a_commit(self, run, project):
        assert list(breaches(run("/result", self.undone), project)) == ["lost"]

    def test_a_retry_without_its_key(self, run, project):
        assert list(breaches(run("/memory", self.twice_with_no_key), project)) == ["doubled"]

    def test_a_start_without_its_guard(self, run, project, monkeypatch):
        monkeypatch.setattr(operations, "is_under_way", lambda handoff: False)
        assert "granted twice" in breaches(run("/start", self.twice_with_no_key), project)

    def test_an_event_that_is_missing(self, run, project):
        load = run()
        project.events.filter(type="operation.started").delete()
        assert list(breaches(load, project)) == ["unverified"]

    def test_a_batch_that_is_written_again(self, run, project):
        def notes_twice(send, request):
            return self.twice_with_no_key(send, request) if b'"note"' in request.content else send(request)

        assert "doubled" in breaches(run("/batch", notes_twice), project)

    def test_bulk_verdicts_without_a_commit(self, run, project):
        assert "lost" in breaches(run("/v1/verdicts", self.undone), project)

    def test_bulk_verdicts_that_are_judged_again(self, run, project):
        assert list(breaches(run("/v1/verdicts", self.twice_with_no_key), project)) == ["answered wrongly"]

    def test_a_use_that_is_not_counted(self, run, project, monkeypatch):
        monkeypatch.setattr(granting, "use", lambda *_, **__: None)
        assert "standing approval overspent" in breaches(run(), project)

    def test_a_purchase_that_is_not_counted(self, run, project, monkeypatch):
        monkeypatch.setattr(running, "exchange", lambda *_: None)
        assert "budget overspent" in breaches(run(), project)

    def test_a_purchase_that_is_counted_twice(self, run, project):
        def counted_twice(send, request):
            response = send(request)
            RunningTotal.objects.filter(certain=str(PRICE)).update(certain=str(2 * PRICE))
            return response

        assert "budget left unspent" in breaches(run("/handoffs", counted_twice), project)

    def test_a_file_that_lacks_a_chunk(self, run, project):
        load = run()
        FileChunk.objects.filter(position=1).delete()
        assert "file damaged" in breaches(load, project)
