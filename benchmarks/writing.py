"""How many handoffs a server takes in, with every check on and an `Idempotency-Key` on each request."""

import statistics
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import count
from typing import Any

from benchmarks import work
from benchmarks.rig import Client, Rig
from benchmarks.serving import Figures

CLIENTS, BATCH_CLIENTS, BATCH, SECONDS = 8, 2, 100, 5
STEPS = 9  # transfers in a task
_serials = count()


def writing(rig: Rig) -> Figures:
    def one_task(agent: Client) -> Iterator[list[Any]]:
        ref = f"C-{next(_serials)}"
        for step in range(STEPS):
            yield [agent.call("POST", "/handoffs", work.transfer(ref, step))]

    yield f"Checked handoffs a second, {CLIENTS} clients", _rate(rig, one_task, CLIENTS, workers=1)
    yield "The same with two workers", _rate(rig, one_task, CLIENTS, workers=2)


def batching(rig: Rig) -> Figures:
    """A batch moves each of 100 tasks on by one transfer, so its items share nothing but their project."""

    def many_tasks(agent: Client) -> Iterator[list[Any]]:
        serial = next(_serials)
        for step in range(STEPS):
            items = [work.transfer(f"B-{serial}-{n}", step) for n in range(BATCH)]
            yield [each["handoff"] for each in agent.call("POST", "/handoffs/batch", {"items": items})["items"]]

    name = f"Checked handoffs a second in batches of {BATCH}, {BATCH_CLIENTS} clients"
    yield name, _rate(rig, many_tasks, BATCH_CLIENTS, workers=1)
    yield "The same batches with two workers", _rate(rig, many_tasks, 2 * BATCH_CLIENTS, workers=2)


def _rate(rig: Rig, send: Callable[[Client], Iterator[list[Any]]], clients: int, *, workers: int) -> str:
    """Return the median of three rounds. A client finishes the tasks that it has begun, and that time counts."""

    def send_until(end: float) -> int:
        agent, done = rig.agent(), 0
        while time.perf_counter() < end:
            for handoffs in send(agent):
                if not all(each and each["status"] == "approved" for each in handoffs):
                    raise RuntimeError("A handoff was not approved.")
                done += len(handoffs)
        return done

    with rig.serving(workers=workers), ThreadPoolExecutor(clients) as threads:
        rig.person().call("PUT", "/contracts/every-transfer", work.CONTRACT)
        rates = []
        for _ in range(3):
            began = time.perf_counter()
            rates.append(sum(threads.map(send_until, [began + SECONDS] * clients)) / (time.perf_counter() - began))
    return f"{statistics.median(rates):.0f}"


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


def changing_constraints(rig: Rig) -> Figures:
    """Every transfer drops the two constraints of the one before it, and brings two others that are much like them."""

    def transfer(ref: str, step: int) -> float:
        limits = [f"Do not touch invoice {1000 + 7 * step} before it is checked", f"Keep order {step} under 90 EUR"]
        document = work.transfer(ref, step) | {"run": {"turn_id": str(step // 10)}, "constraints": limits}
        began = time.perf_counter()
        handoff = agent.call("POST", "/handoffs", document)
        taken = (time.perf_counter() - began) * 1000
        if handoff["status"] == "pending":
            person.approve(handoff)
        return taken

    with rig.serving():
        agent, person, lengths = rig.agent(), rig.person(), (30, 300, 2000)
        for length in lengths:
            for step in range(length - 10):
                transfer(f"L-{length}", step)
        times = [[transfer(f"L-{length}", length + step) for length in lengths] for step in range(-10, 11)]
    medians = ", ".join(f"{statistics.median(each):.1f}" for each in zip(*times, strict=True))
    yield "A transfer with other constraints than the last: the 30th, 300th and 2,000th", f"{medians} ms"
