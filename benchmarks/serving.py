"""How a running server answers, and what it costs."""

import resource
import statistics
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import count

import psutil

from benchmarks import work
from benchmarks.rig import Rig

Figures = Iterator[tuple[str, str]]
CLIENTS = 8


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


def waiting(rig: Rig) -> Figures:
    most = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (min(most, 8192), most))
    with rig.serving():
        process, agent = psutil.Process(rig.server.process.pid), rig.agent()
        time.sleep(10)
        yield "Memory when idle", f"{process.memory_info().rss / 2**20:.0f} MB"
        pending = [agent.call("POST", "/handoffs", work.action(f"W-{n}"))["id"] for n in range(2000)]
        for number in (10, 2000):
            waiters = [rig.agent() for _ in range(number)]
            for waiter, handoff in zip(waiters, pending, strict=False):
                waiter.send("GET", f"/api/v1/handoffs/{handoff}?wait=60")
            rig.agent().call("GET", "/tasks/W-0")  # behind them in the queue, so each has had its first answer
            time.sleep(2)
            cost = f"{process.memory_info().rss / 2**20:.0f} MB, {process.num_threads()} threads"
            yield f"With {number:,} agents waiting", cost
            for waiter in waiters:
                waiter.close()


def waking(rig: Rig) -> Figures:
    with rig.serving(), ThreadPoolExecutor(1) as thread:
        person, times = rig.person(), []
        waiters = [(rig.agent(), rig.agent().call("POST", "/handoffs", work.action(f"V-{n}"))) for n in range(40)]
        for waiter, handoff in waiters:
            waiter.send("GET", f"/api/v1/handoffs/{handoff['id']}?wait=60")
        for waiter, handoff in waiters:
            answered = thread.submit(lambda client: (client.receive(), time.perf_counter()), waiter)
            time.sleep(0.5)
            sent = time.perf_counter()
            person.approve(handoff)
            body, arrived = answered.result()
            if b'"approved"' not in body:
                raise RuntimeError("An agent woke without its verdict.")
            times.append((arrived - sent) * 1000)
    yield "Verdict sent → waiting agent goes on, median of 40", f"{statistics.median(times):.1f} ms"


def writing(rig: Rig) -> Figures:
    tasks = count()

    def hand_off_until(end: float) -> int:
        agent, done = rig.agent(), 0
        while time.perf_counter() < end:
            ref = f"C-{next(tasks)}"
            for step in range(9):
                if time.perf_counter() < end:
                    agent.call("POST", "/handoffs", work.transfer(ref, step))
                    done += 1
        return done

    with rig.serving(), ThreadPoolExecutor(CLIENTS) as threads:
        rig.person().call("PUT", "/contracts/every-transfer", work.CONTRACT)
        rates = []
        for _ in range(3):
            began = time.perf_counter()
            rates.append(sum(threads.map(hand_off_until, [began + 5] * CLIENTS)) / (time.perf_counter() - began))
    yield "Checked handoffs a second, 8 clients", f"{statistics.median(rates):.0f}"


def a_long_task(rig: Rig) -> Figures:
    def transfer(ref: str, step: int) -> float:
        # The end user speaks once a round, so that the task does not become a long run.
        document = work.transfer(ref, step) | {"run": {"turn_id": str(step // 10)}}
        return agent.milliseconds("POST", "/api/v1/handoffs", document)

    with rig.serving():
        rig.person().call("PUT", "/contracts/every-transfer", work.CONTRACT)
        agent = rig.agent()
        for step in range(990):
            transfer("long", step)
        early, late = [], []
        # In turns, so that both meet the same machine.
        for n in range(21):
            early.append([transfer(f"short-{n}", step) for step in range(10)][-1])
            late.append(transfer("long", 990 + n))
    first, last = statistics.median(early), statistics.median(late)
    yield "A task's 1,000th handoff, against its 10th", f"{last / first:.2f} × ({last:.1f} ms, {first:.1f} ms)"
