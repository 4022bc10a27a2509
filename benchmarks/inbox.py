"""The inbox with 10,000 open cards, and 100 verdicts at once."""

import re
import statistics
import subprocess
import sys
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from itertools import count
from typing import Any

from benchmarks import work
from benchmarks.rig import Client, Rig
from benchmarks.serving import Figures

SENT, OPEN = 200, 10_000


def flood(rig: Rig) -> Figures:
    """One agent has opened them all."""
    _open_cards(rig, _refund)
    rig.command("project", "add", "quiet")
    rig.command("user", "add", "neighbour", "--project", "quiet", "--role", "reviewer")
    quiet_key = rig.command("key", "add", "--project", "quiet")
    with rig.serving():
        quiet_agent = rig.client({"Authorization": f"Bearer {quiet_key}"})
        for number in range(5):
            quiet_agent.call("POST", "/handoffs", _refund(number))
        yield f"Inbox, 95th percentile: {OPEN:,} open in one flood", _p95(rig.browser(), "/")
        neighbour, stop = rig.browser("neighbour"), threading.Event()
        yield "Another project's inbox at that time", _p95(neighbour, "/")
        with ThreadPoolExecutor(1) as threads:
            sending = threads.submit(_keep_sending, rig.agent(), stop)
            try:
                yield "The same while the agent goes on sending", _p95(neighbour, "/")
            finally:
                stop.set()
            sending.result()


def spread(rig: Rig) -> Figures:
    """100 agents have opened 100 each, with 40 tools, so the inbox opens on a full table."""
    _open_cards(rig, lambda n: _refund(n) | {"from": f"agent-{n % 100}", "tool": f"tool_{n % 40}"})
    with rig.serving():
        browser = rig.browser()
        yield f"Inbox, 95th percentile: {OPEN:,} open from 100 agents and 40 tools", _p95(browser, "/")
        browser.send("GET", "/")
        card = re.findall(r'href="(/reviews/[\w-]+)', browser.receive().decode())[0]
        yield "The same beside one card", _p95(browser, card)


def verdicts(rig: Rig) -> Figures:
    with rig.serving():
        agent, person, times = rig.agent(), rig.person(), []
        for first in range(0, 500, 100):
            cards = [agent.call("POST", "/handoffs", _refund(n))["review"] for n in range(first, first + 100)]
            items = [{"review": card["id"], "digest": card["digest"], "verdict": "approve"} for card in cards]
            times.append(person.milliseconds("POST", "/api/v1/verdicts", {"items": items}))
            if person.call("GET", "/reviews?state=open")["items"]:
                raise RuntimeError("A verdict was refused.")
    yield "100 verdicts at once, median of five (slowest)", f"{statistics.median(times):.0f} ms ({max(times):.0f} ms)"


def _refund(number: int) -> dict[str, Any]:
    arguments = {"order": f"R-{number}", "customer": f"C-{number % 70}", "amount": 5 + number * 37 % 400}
    return work.action(f"R-{number}") | {"arguments": arguments}


def _open_cards(rig: Rig, request: Callable[[int], dict[str, Any]]) -> None:
    with rig.serving():
        agent = rig.agent()
        for number in range(SENT):
            agent.call("POST", "/handoffs", request(number))
    command = [sys.executable, "-m", "benchmarks.growing", *map(str, (SENT, 1, OPEN // SENT - 1))]
    subprocess.run(command, env=rig.environment, check=True)


def _keep_sending(agent: Client, stop: threading.Event) -> None:
    for number in count(OPEN):
        if stop.is_set():
            return
        agent.call("POST", "/handoffs", _refund(number))


def _p95(browser: Client, path: str) -> str:
    # The first twenty warm the threads and their connections.
    times = [browser.milliseconds("GET", path) for _ in range(120)][20:]
    return f"{statistics.quantiles(times, n=20)[-1]:.0f} ms (median {statistics.median(times):.0f} ms)"
