"""Whether webhooks keep up with the events, and what a second worker adds."""

import json
import random
import statistics
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from datetime import datetime
from http.client import HTTPException
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count, pairwise
from typing import Any, NamedTuple

import psutil
import psycopg

from benchmarks import work
from benchmarks.rig import Client, Rig
from benchmarks.serving import Figures
from tests.support import programs
from tests.support.servers import Server, Worker

EVENTS_A_SECOND = 50
AGENTS = 4
_NO_BROKER = "needs PostgreSQL"
_ADD_WEBHOOKS = """
from handoffs.actors import COMMAND_LINE
from handoffs.models import Project
from handrail.notifications.destinations import add_webhook
print([add_webhook(Project.objects.get(), url, by=COMMAND_LINE)[0].after_seq for url in {urls!r}][-1])
"""


class Arrival(NamedTuple):
    seq: int
    task: str | None
    written: float
    arrived: float


class Receiver(ThreadingHTTPServer):
    request_queue_size = 256

    def __init__(self, delay: Callable[[], float]) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.delay, self.closing = delay, threading.Event()
        self.url = f"http://127.0.0.1:{self.server_port}/"
        self.arrivals: list[Arrival] = []


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    server: Receiver

    def do_POST(self) -> None:
        event = json.loads(self.rfile.read(int(self.headers["Content-Length"])))["data"]
        written = datetime.fromisoformat(event["at"]).timestamp()
        self.server.arrivals.append(Arrival(event["seq"], event["task_ref"], written, time.time()))
        self.server.closing.wait(self.server.delay())
        self.wfile.write(b"HTTP/1.1 204 No Content\r\n\r\n")

    def handle(self) -> None:
        with suppress(OSError):
            super().handle()


def keeping_up(rig: Rig, *, seconds: int = 60) -> Figures:
    """Send 50 events a second to a receiver that answers in 50 to 100 ms, and to one that never answers."""
    rig.variables["HANDRAIL_ALLOWED_DESTINATIONS"] = "127.0.0.1"
    with _receiving(lambda: random.uniform(0.05, 0.1)) as receiver, _receiving(lambda: 3600) as hanging:
        _add_webhooks(rig, [hanging.url, receiver.url])
        with rig.serving():
            yield "Webhooks without a broker", _measure(rig, receiver, seconds, [rig.server.process.pid])
        if not rig.database_url:
            yield "Webhooks with a broker and one worker", _NO_BROKER
            return
        with _broker(rig), rig.serving(), Worker(rig.environment) as worker:
            processes = [rig.server.process.pid, worker.process.pid]
            yield "Webhooks with a broker and one worker", _measure(rig, receiver, seconds, processes)


def more_workers(rig: Rig, *, seconds: int = 8) -> Figures:
    """Work off the backlogs of eight webhooks, with one worker and then with two."""
    names = {delay: f"Deliveries a second to 8 webhooks that answer in {delay * 1000:.0f} ms" for delay in (0.5, 0.0)}
    if not rig.database_url:
        yield from ((name, _NO_BROKER) for name in names.values())
        return
    rig.variables["HANDRAIL_ALLOWED_DESTINATIONS"] = "127.0.0.1"
    rates: dict[float, list[float]] = {delay: [] for delay in names}
    with _receiving(lambda: 0.5) as receiver, _broker(rig), ExitStack() as workers:
        added = _add_webhooks(rig, [receiver.url] * 8)
        with rig.serving():
            agent, written = rig.agent(), range(100 * seconds)
            for number in written:
                agent.call("POST", "/handoffs", work.transfer(f"B-{number}", 0))
            backlog = 8 * (_last_seq(rig) - added)
        for _ in range(2):
            workers.enter_context(Worker(rig.environment))
            programs.eventually(lambda: _deliveries_made(rig) >= backlog, 300)
            for delay, found in rates.items():
                receiver.delay = lambda delay=delay: delay  # type: ignore[misc]
                time.sleep(4)  # Each webhook starts with one request at a time.
                before, began = len(receiver.arrivals), time.perf_counter()
                time.sleep(seconds)
                found.append((len(receiver.arrivals) - before) / (time.perf_counter() - began))
        if len(receiver.arrivals) >= backlog:
            raise RuntimeError("The backlog ran out before the last measurement ended.")
    for delay, (one, two) in rates.items():
        yield names[delay], f"{one:.0f} with one worker, {two:.0f} with two"


def late_deadlines(rig: Rig) -> Figures:
    """Kill one of two servers in the middle of its writes, while a receiver hangs and a card expires each 0.25 s."""
    name = "The latest of 60 deadlines, after one of two servers is killed"
    if not rig.database_url:
        yield name, _NO_BROKER
        return

    def write_until_killed(agent: Client) -> None:
        with suppress(OSError, HTTPException):
            for number in count():
                agent.call("POST", "/handoffs", work.transfer(f"K-{number}", 0))

    rig.variables["HANDRAIL_ALLOWED_DESTINATIONS"] = "127.0.0.1"
    with _receiving(lambda: 3600) as hanging, _broker(rig), rig.serving(), Worker(rig.environment):
        _add_webhooks(rig, [hanging.url])
        rules = [{"when": {"kind": "action"}, "then": "review", "expires_after": "2s"}, {"then": "allow"}]
        rig.person().call("PUT", "/policy", {"rules": rules})
        agent, due = rig.agent(), {}
        with Server(rig.environment) as doomed, ThreadPoolExecutor(1) as thread:
            thread.submit(write_until_killed, Client(doomed.port, {"Authorization": f"Bearer {rig.agent_key}"}))
            for number in range(60):
                if number == 12:
                    doomed.process.kill()
                handoff = agent.call("POST", "/handoffs", work.action(f"D-{number}"))
                due[handoff["id"]] = datetime.fromisoformat(handoff["review"]["expires_at"])
                time.sleep(0.25)
        programs.eventually(lambda: sum(each["type"] == "handoff.expired" for each in _events(rig)) == len(due), 60)
        expiries = [each for each in _events(rig) if each["type"] == "handoff.expired"]
    latest = max(datetime.fromisoformat(each["at"]) - due[each["data"]["handoff"]] for each in expiries)
    yield name, f"{latest.total_seconds():.1f} s late"


def _measure(rig: Rig, receiver: Receiver, seconds: int, processes: list[int]) -> str:
    def write_task(ref: str, began: float, step_seconds: float) -> None:
        agent = rig.agent()
        for step in range(9):
            time.sleep(max(0, began + step * step_seconds - time.time()))
            agent.call("POST", "/handoffs", work.transfer(ref, step))
        agent.close()

    def has_arrived(seqs: range) -> bool:
        return {each.seq for each in receiver.arrivals[:]}.issuperset(seqs)

    # One task loads the code, and shows how many events a task makes.
    start = _last_seq(rig)
    write_task(f"warm-{start}", 0, 0)
    first = _last_seq(rig)
    programs.eventually(lambda: has_arrived(range(start + 1, first + 1)), 90)
    gap, began, cpu = (first - start) / EVENTS_A_SECOND, time.time(), _cpu(processes)
    with ThreadPoolExecutor(AGENTS) as agents:
        tasks = [
            agents.submit(write_task, f"T-{first}-{number}", began + number * gap, gap * (AGENTS - 1) / 9)
            for number in range(round(seconds / gap))
        ]
    for task in tasks:
        task.result()
    wanted = range(first + 1, _last_seq(rig) + 1)
    programs.eventually(lambda: has_arrived(wanted), 600)
    cpu = _cpu(processes) - cpu
    got = [each for each in receiver.arrivals if each.seq in wanted]
    lags = [each.arrived - each.written for each in got]
    # The first and last seconds have fewer agents at work, so the rate is taken between them.
    rate = sum(1 <= each.written - began < seconds - 1 for each in got) / (seconds - 2)
    by_task = sorted(got, key=lambda each: each.task or "")
    swapped = sum(one.task == other.task and one.seq > other.seq for one, other in pairwise(by_task))
    return (
        f"{rate:.0f} events a second; lag {statistics.median(lags):.1f} s median, {max(lags):.1f} s at most; "
        f"{len(got) - len(wanted)} twice, {swapped} out of a task's order; "
        f"{cpu / len(wanted) * 1000:.1f} ms of CPU for each event, with its write"
    )


def _deliveries_made(rig: Rig) -> int:
    with psycopg.connect(rig.database_url) as database:
        [(made,)] = database.execute("SELECT count(*) FROM notifications_delivery")
    return int(made)


def _cpu(processes: list[int]) -> float:
    return sum(sum(psutil.Process(pid).cpu_times()[:2]) for pid in processes)


def _events(rig: Rig) -> Iterator[Any]:
    agent, last = rig.agent(), 0
    while events := agent.call("GET", f"/events?after={last}&limit=200")["items"]:
        yield from events
        last = events[-1]["seq"]


def _last_seq(rig: Rig) -> int:
    return max(int(each["seq"]) for each in _events(rig))


def _add_webhooks(rig: Rig, urls: list[str]) -> int:
    """Return the number of the event that added the last one."""
    return int(rig.command("shell", "-v0", "-c", _ADD_WEBHOOKS.format(urls=urls)))


@contextmanager
def _receiving(delay: Callable[[], float]) -> Iterator[Receiver]:
    with Receiver(delay) as receiver:
        threading.Thread(target=receiver.serve_forever, daemon=True).start()
        try:
            yield receiver
        finally:
            receiver.closing.set()
            receiver.shutdown()


@contextmanager
def _broker(rig: Rig) -> Iterator[None]:
    if not (program := programs.find("redis-server")):
        raise SystemExit(programs.how_to_get("redis-server"))
    with programs.redis(program) as url:
        rig.variables["HANDRAIL_BROKER_URL"] = url
        yield
