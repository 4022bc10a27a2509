"""Handoffs a second when agents send them in batches, with every check on and an `Idempotency-Key`."""

import json
import statistics
import time
import uuid
from concurrent.futures import ThreadPoolExecutor
from itertools import count

from benchmarks import work
from benchmarks.rig import Rig
from benchmarks.serving import Figures

SIZE, CLIENTS, SECONDS = 100, 2, 5


def batching(rig: Rig) -> Figures:
    """The work is that of `writing`: tasks of nine transfers. A batch moves each of 100 tasks on by one transfer."""
    rounds = count()

    def send_until(end: float) -> int:
        agent, done = rig.agent(), 0
        while time.perf_counter() < end:
            round = next(rounds)
            for step in range(9):
                items = [work.transfer(f"B-{round}-{n}", step) for n in range(SIZE)]
                agent.send("POST", "/api/v1/handoffs/batch", {"items": items}, key=uuid.uuid4().hex)
                results = json.loads(agent.receive())["items"]
                if [(each["status"], each["handoff"]["status"]) for each in results] != [(201, "approved")] * SIZE:
                    raise RuntimeError("An item of a batch was not approved.")
                done += SIZE
        return done

    with rig.serving(), ThreadPoolExecutor(CLIENTS) as threads:
        rig.person().call("PUT", "/contracts/every-transfer", work.CONTRACT)
        rates = []
        for _ in range(3):
            began = time.perf_counter()
            rates.append(sum(threads.map(send_until, [began + SECONDS] * CLIENTS)) / (time.perf_counter() - began))
    yield f"Checked handoffs a second in batches of {SIZE}, {CLIENTS} clients", f"{statistics.median(rates):.0f}"
