"""How a database grows when it keeps 30 days of content, and what pruning costs the writes beside it."""

import sqlite3
import statistics
import subprocess
import sys
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from itertools import count

import psycopg

from benchmarks import work
from benchmarks.rig import Rig
from benchmarks.serving import Figures
from tests.support.servers import HANDRAIL

DAYS, KEPT = 90, 30
ROUNDS, SECONDS, WRITES_A_SECOND = 3, 4, 20
_PRUNED = "SELECT count(*) FROM handoffs_task WHERE pruned_at IS NOT NULL"
_LEFT = "SELECT count(*) FROM handoffs_task WHERE pruned_at IS NULL AND state = 'done'"
_UNSCRUBBED = "SELECT sum(unswept) FROM handrail_search_progress"


def retention(rig: Rig, tasks_a_day: int = 10) -> Figures:
    with rig.serving():
        rig.person().call("PUT", "/contracts/every-transfer", work.CONTRACT)
    command = [sys.executable, "-m", "benchmarks.ageing", *map(str, (DAYS, KEPT, tasks_a_day))]
    printed = subprocess.run(command, env=rig.environment, stdout=subprocess.PIPE, text=True, check=True).stdout
    size = dict(enumerate(map(int, printed.split()), start=1))
    whole = (size[KEPT] - size[5]) / ((KEPT - 5) * tasks_a_day)
    # From here on, one task is pruned for each that arrives, so all growth is what the pruned ones leave.
    pruned = (size[DAYS] - size[45]) / ((DAYS - 45) * tasks_a_day)
    yield "Size after 30, 60 and 90 days", ", ".join(f"{size[day] / 1e6:.1f} MB" for day in (30, 60, 90))
    yield "Growth for each task, while none is pruned", f"{whole:,.0f} bytes"
    yield "Growth for each pruned task", f"{pruned:,.0f} bytes ({pruned / whole:.0%})"
    yield from _beside_writes(rig)
    rig.command("verify")


def _beside_writes(rig: Rig) -> Figures:
    """The tasks of the last 30 simulated days are old by now, so there is a backlog to prune."""
    with rig.serving(), _Traffic(rig) as traffic:
        rates = defaultdict(list)
        for round in range(ROUNDS):
            _until(lambda: not _ask(rig, _UNSCRUBBED))
            traffic.measure("usual")
            for name, pruning in (("the job", _job(rig, KEPT + round)), ("the command", _command(rig))):
                before = _ask(rig, _PRUNED)
                with pruning:
                    _until(lambda before=before: _ask(rig, _PRUNED) > before)  # type: ignore[misc]
                    before = _ask(rig, _PRUNED)
                    traffic.measure(name)
                    rates[name].append((_ask(rig, _PRUNED) - before) / SECONDS)
                    if not _ask(rig, _LEFT):
                        raise RuntimeError("Pruning ended before the measurement did. Give more --tasks-a-day.")
    usual = _median_and_p95(traffic.times["usual"])
    if usual[0] > 1000 / WRITES_A_SECOND:
        raise RuntimeError("The server cannot keep up even without pruning. Run this on a quieter machine.")
    yield "A transfer with no pruning, median and 95th percentile", f"{usual[0]:.1f} ms, {usual[1]:.1f} ms"
    for name, rate in rates.items():
        pairs = zip(_median_and_p95(traffic.times[name]), usual, strict=True)
        yield f"The same while {name} prunes", ", ".join(f"{ms:.1f} ms ({ms / base:.2f} ×)" for ms, base in pairs)
        yield f"Tasks that {name} prunes in a second meanwhile", f"{statistics.mean(rate):.1f}"


@contextmanager
def _job(rig: Rig, days: int) -> Iterator[None]:
    """The job starts at once only for a period that it has not just applied, so each round gives another."""
    rig.command("project", "set", "bench", "--keep-days", str(days))
    yield
    rig.command("project", "set", "bench", "--keep-days", "forever")


@contextmanager
def _command(rig: Rig) -> Iterator[None]:
    command = [*HANDRAIL, "prune", "--project", "bench", "--older-than", f"{KEPT}d"]
    with subprocess.Popen(command, env=rig.environment, stderr=subprocess.DEVNULL) as process:
        try:
            yield
        finally:
            process.kill()


class _Traffic:
    """Transfers at a steady rate. Each is timed from when it was due, so a long wait counts for all that it delays."""

    def __init__(self, rig: Rig) -> None:
        self.times: dict[str, list[float]] = defaultdict(list)
        self._rig, self._label, self._stopping, self._thread = rig, "", threading.Event(), ThreadPoolExecutor(1)

    def __enter__(self) -> "_Traffic":
        self._sending = self._thread.submit(self._send)
        return self

    def __exit__(self, *_: object) -> None:
        self._stopping.set()
        self._sending.result()

    def measure(self, label: str) -> None:
        self._label = label
        time.sleep(SECONDS)
        self._label = ""

    def _send(self) -> None:
        agent, due = self._rig.agent(), time.perf_counter()
        for number in count():
            label = self._label
            due = due + 1 / WRITES_A_SECOND if label else time.perf_counter() + 1 / WRITES_A_SECOND
            if self._stopping.wait(max(0, due - time.perf_counter())):
                return
            agent.call("POST", "/handoffs", work.transfer(f"live-{number // 9}", number % 9))
            self.times[label].append((time.perf_counter() - due) * 1000)


def _median_and_p95(times: list[float]) -> tuple[float, float]:
    return statistics.median(times), statistics.quantiles(times, n=20)[-1]


def _until(is_ready: Callable[[], bool]) -> None:
    deadline = time.monotonic() + 120
    while not is_ready():
        if time.monotonic() > deadline:
            raise RuntimeError("Pruning or scrubbing has made no progress for two minutes.")
        time.sleep(0.2)


def _ask(rig: Rig, query: str) -> int:
    url, file = rig.database_url, rig.folder / "handrail.sqlite3"
    with closing(psycopg.connect(url) if url else sqlite3.connect(file)) as database:
        [(number,)] = database.execute(query).fetchall()
    return int(number or 0)
