"""How a running server answers, and what it costs."""

import re
import secrets
import statistics
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, suppress
from typing import Any

import psutil

from benchmarks import work
from benchmarks.rig import Client, Rig
from handrail.server import limits
from tests.support.servers import Server

Figures = Iterator[tuple[str, str]]
MEMORY_CAP_MB = 1024


def starting(rig: Rig) -> Figures:
    page, handoff = [], []
    for number in range(5):
        began = time.perf_counter()
        with rig.serving():
            page.append(time.perf_counter() - began)
            rig.agent().call("POST", "/handoffs", work.transfer(f"S-{number}", 0))
            handoff.append(time.perf_counter() - began)
    yield "Start to first page, median of 5", f"{statistics.median(page):.2f} s"
    yield "The same, and then a first handoff", f"{statistics.median(handoff):.2f} s"


def megabytes(process: psutil.Process) -> float:
    """Return the resident memory of the server and its helper process. Stop the benchmark if that is over the cap."""
    size = process.memory_info().rss / 2**20
    for helper in process.children():
        with suppress(psutil.NoSuchProcess):
            size += helper.memory_info().rss / 2**20
    if size > MEMORY_CAP_MB:
        raise RuntimeError(f"The server has taken {size:.0f} MB, which is over the cap of {MEMORY_CAP_MB} MB.")
    return float(size)


def idling(rig: Rig) -> Figures:
    """Start on an empty database, then on the same one again, and then on an empty one with the demo."""
    with rig.emptied() as first, rig.emptied() as demo:
        starts: tuple[tuple[str, Rig, list[str]], ...] = (
            ("the first start", first, []),
            ("a later start", first, []),
            ("the first `--demo`", demo, ["--demo"]),
        )
        for name, each, arguments in starts:
            with Server(each.environment, *arguments) as each.server:
                each.client({}).milliseconds("GET", "/accounts/login/")
                time.sleep(8)  # By now the API has loaded, and every background job has run.
                size = megabytes(psutil.Process(each.server.process.pid))
            yield f"Memory when idle, after {name}", f"{size:.0f} MB"


def waiting(rig: Rig, *, most: int = 10_000) -> Figures:
    """Each agent has a connection, a handoff and a card of its own."""
    limits.allow_open_files()
    rig.variables["HANDRAIL_METRICS_TOKEN"] = token = secrets.token_hex()
    with rig.serving(), ExitStack() as stack:
        process, metrics = psutil.Process(rig.server.process.pid), rig.client({"Authorization": f"Bearer {token}"})
        agent, pending = rig.agent(), []
        for start in range(0, most, 100):
            items = [work.action(f"W-{n}") for n in range(start, start + 100)]
            results = agent.call("POST", "/handoffs/batch", {"items": items})["items"]
            pending += [result["handoff"] for result in results]
        waiters: list[Client] = []
        for number in sorted({10, min(2000, most), most}):
            for handoff in pending[len(waiters) : number]:
                waiters.append(stack.enter_context(closing(rig.agent())))
                waiters[-1].send("GET", f"/api/v1/handoffs/{handoff['id']}?wait=60")
            deadline = time.monotonic() + 50
            while (held := _waiters(metrics)) < number:
                megabytes(process)
                if time.monotonic() > deadline:
                    raise RuntimeError(f"The server holds only {held:,} of {number:,} waiting agents.")
                time.sleep(0.5)
            yield f"With {number:,} agents waiting", f"{megabytes(process):.0f} MB, {process.num_threads()} threads"
        person, times = rig.person(), []
        for waiter, handoff in zip(waiters[-20:], pending[most - 20 : most], strict=True):
            sent = time.perf_counter()
            person.approve(handoff)
            if b'"approved"' not in waiter.receive():
                raise RuntimeError("An agent woke without its verdict.")
            times.append((time.perf_counter() - sent) * 1000)
        yield f"Verdict sent → one of {most:,} agents goes on, median of 20", f"{statistics.median(times):.1f} ms"


def _waiters(metrics: Client) -> int:
    metrics.send("GET", "/metrics")
    return int(float(re.findall(rb"^handrail_waiters\S* (\S+)", metrics.receive(), re.MULTILINE)[0]))


def waking(rig: Rig) -> Figures:
    def by_form(handoff: dict[str, Any]) -> None:
        card = handoff["review"]
        form = {"verdict": "approve", "digest": card["digest"], "form_id": secrets.token_hex(16)}
        browser.post_form(f"/reviews/{card['id']}/verdict", form)

    with rig.serving():
        browser = rig.browser()
        yield "Verdict sent → waiting agent goes on, median of 40", _until_woken(rig, rig.person().approve)
        yield "The same from a card's form", _until_woken(rig, by_form)


def _until_woken(rig: Rig, approve: Callable[[dict[str, Any]], None]) -> str:
    refs, times = [f"V-{secrets.token_hex(4)}" for _ in range(40)], []
    waiters = [(rig.agent(), rig.agent().call("POST", "/handoffs", work.action(ref))) for ref in refs]
    for waiter, handoff in waiters:
        waiter.send("GET", f"/api/v1/handoffs/{handoff['id']}?wait=60")
    with ThreadPoolExecutor(1) as thread:
        for waiter, handoff in waiters:
            answered = thread.submit(lambda client: (client.receive(), time.perf_counter()), waiter)
            time.sleep(0.5)
            sent = time.perf_counter()
            approve(handoff)
            body, arrived = answered.result()
            if b'"approved"' not in body:
                raise RuntimeError("An agent woke without its verdict.")
            times.append((arrived - sent) * 1000)
    return f"{statistics.median(times):.1f} ms"
