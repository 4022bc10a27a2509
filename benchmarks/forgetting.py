"""Forgetting one customer in a large project, beside an agent that keeps writing."""

import re
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from itertools import count

from benchmarks import reading, work
from benchmarks.rig import Rig
from benchmarks.serving import Figures

CUSTOMER = "account R-77"  # one task in a hundred
MOST_STORED = 100_000  # handoffs
_WRITES = count()


def forgetting(rig: Rig, stored: int) -> Figures:
    stored = min(stored, MOST_STORED)
    with rig.serving():
        reading.fill(rig)
    copies = stored // (reading.TASKS * 10) - 1
    command = [sys.executable, "-m", "benchmarks.growing", *map(str, (reading.TASKS, 1, copies))]
    subprocess.run(command, env=rig.environment, check=True)
    size = sum(path.stat().st_size for path in rig.folder.iterdir())
    with rig.serving():
        yield "Forgetting: stored", f"{stored:,} handoffs" + ("" if rig.database_url else f", {size / 1e6:,.0f} MB")
        yield "A write with nothing else running", _beside(rig, lambda: time.sleep(5))[1]
        for name, arguments in {
            "Searching": (CUSTOMER, "--dry-run"),
            f"Searching, erasing {copies + 1:,} tasks and scrubbing": (CUSTOMER, "--yes"),
            "Searching and scrubbing again": (CUSTOMER, "--yes"),
        }.items():
            seconds, writes = _beside(rig, lambda: rig.command("forget", *arguments))  # noqa: B023
            yield name, f"{seconds:.1f} s"
            yield f"{name}: a write meanwhile", writes
        left = sum(len(re.findall(CUSTOMER.encode(), path.read_bytes())) for path in rig.folder.iterdir())
        yield "Copies of the name left in the data folder", str(left)


def _beside(rig: Rig, job: Callable[[], object]) -> tuple[float, str]:
    """Run the job while an agent sends up to 20 handoffs a second. Return its time, and the times of those writes."""
    agent, times, began = rig.agent(), list[float](), time.monotonic()
    with ThreadPoolExecutor(1) as thread:
        running = thread.submit(job)
        while not running.done():
            task, step = divmod(next(_WRITES), 9)
            times.append(agent.milliseconds("POST", "/api/v1/handoffs", work.transfer(f"L-{task}", step)))
            time.sleep(0.05)
        running.result()
    median, high = statistics.median(times), statistics.quantiles(times, n=20)[-1]
    return (
        time.monotonic() - began,
        f"median {median:.0f} ms, 95th percentile {high:.0f} ms, longest {max(times):.0f} ms",
    )
