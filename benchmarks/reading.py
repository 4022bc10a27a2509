"""Pages, briefings and a write, with little stored and with much."""

import random
import statistics
import subprocess
import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

from benchmarks import work
from benchmarks.rig import Rig
from benchmarks.serving import Figures

TASKS = 100  # of ten handoffs each
WAITING = 50
SEARCHES = ("invoice", "warranty+lease", "cert", "swedish+law", "nowhere")


def reading(rig: Rig, stored: int) -> Figures:
    def grown(first: int, last: int) -> dict[str, float]:
        grow_to(rig, stored, first, last)
        with rig.serving():
            return _times(rig, last)

    with rig.serving():
        fill(rig)
    few, many = grown(1, 9), grown(10, copies_for(stored))
    for name, time in many.items():
        yield f"{name}, 95th percentile: {stored:,} stored (10,000)", f"{time:.0f} ms ({few[name]:.0f} ms)"


def copies_for(stored: int) -> int:
    return stored // (TASKS * 10) - 1


def grow_to(rig: Rig, stored: int, first: int, last: int) -> None:
    """Make these of the copies that `stored` needs. They are spaced as if a million handoffs arrived in a year."""
    seconds_apart = 365 * 24 * 3600 * TASKS * 10 // 1_000_000
    numbers = (TASKS, first, last, seconds_apart, copies_for(stored))
    subprocess.run([sys.executable, "-m", "benchmarks.growing", *map(str, numbers)], env=rig.environment, check=True)


def fill(rig: Rig) -> None:
    def play(ref: str, *, approved: bool = True) -> None:
        agent = rig.agent()
        for step in range(9 if approved else 0):
            agent.call("POST", "/handoffs", work.transfer(ref, step))
        action = agent.call("POST", "/handoffs", work.action(ref))
        if approved:
            rig.person().approve(action)

    rig.person().call("PUT", "/contracts/every-transfer", work.CONTRACT)
    with ThreadPoolExecutor(2) as threads:
        list(threads.map(play, (f"R-{n}" for n in range(TASKS))))
    for n in range(WAITING):
        play(f"open-{n}", approved=False)


def _times(rig: Rig, copies: int) -> dict[str, float]:
    def ref() -> str:
        return f"R-{pick.randrange(TASKS)}-{pick.randint(1, copies)}"

    pick, browser, agent = random.Random(1), rig.browser(), rig.agent()
    requests: dict[str, Callable[[], float]] = {
        "Inbox with 50 waiting": lambda: browser.milliseconds("GET", "/"),
        "Task page": lambda: browser.milliseconds("GET", f"/p/bench/tasks/{ref()}"),
        "Briefing": lambda: agent.milliseconds("GET", f"/api/v1/tasks/{ref()}/briefing"),
        "Search": lambda: browser.milliseconds("GET", f"/search?q={pick.choice(SEARCHES)}"),
        "A transfer": lambda: agent.milliseconds("POST", "/api/v1/handoffs", work.transfer(ref(), 9)),
    }
    # The first twenty warm the threads and their connections.
    return {name: statistics.quantiles([ask() for _ in range(120)][20:], n=20)[-1] for name, ask in requests.items()}
