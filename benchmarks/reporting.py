"""The report on a month of 2,000 chats a day. Each chat has two transfers and an action.

`python -m benchmarks.reporting COPIES` copies the first chats' rows in SQL, and spreads them over the last 30 days.
"""

import os
import statistics
import subprocess
import sys
import time
from datetime import UTC, datetime, timedelta

import django
import httpx
import psutil

from benchmarks import work
from benchmarks.growing import grow
from benchmarks.rig import Rig
from benchmarks.serving import Figures

ORIGINALS = 100
DAYS = 30
POLICY = {
    "rules": [
        {"name": "Small refunds", "when": {"tool": "refund", "arguments": {"amount": {"under": 70}}}, "then": "allow"},
        {"name": "Other refunds", "when": {"tool": "refund"}, "then": "review"},
        {"when": {"kind": "transfer"}, "then": "allow"},
    ]
}


def reporting(rig: Rig, chats: int = 2_000 * DAYS) -> Figures:
    with rig.serving():
        _fill(rig)
    subprocess.run([sys.executable, "-m", __name__, str(chats // ORIGINALS - 1)], env=rig.environment, check=True)
    today = datetime.now(UTC).date()
    month, day = f"since={today - timedelta(days=DAYS)}", today - timedelta(days=DAYS // 2)
    with rig.serving():
        browser = rig.browser()
        for name, query in (("one day", f"since={day}&until={day}"), ("the month", month)):
            times = [browser.milliseconds("GET", f"/p/bench/report?{query}") for _ in range(5)]
            yield f"Report page for {name}, median: {chats:,} actions stored", f"{statistics.median(times):.0f} ms"
        yield from _download(rig)


def _download(rig: Rig) -> Figures:
    address, key = f"{rig.server.url}/api/v1/reports/actions.csv", {"Authorization": f"Bearer {rig.personal_key}"}
    server, lines = psutil.Process(rig.server.process.pid), 0
    memory, began = [server.memory_info().rss], time.perf_counter()
    with httpx.stream("GET", address, headers=key, timeout=120, trust_env=False) as response:
        for part in response.iter_bytes():
            lines += part.count(b"\n")
            memory.append(server.memory_info().rss)
    yield f"CSV of {lines - 1:,} actions", f"{time.perf_counter() - began:.1f} s"
    yield "Growth of the server's memory during that CSV", f"{(max(memory) - memory[0]) / 2**20:.0f} MB"


def _fill(rig: Rig) -> None:
    agent, person = rig.agent(), rig.person()
    person.call("PUT", "/policy", POLICY)
    for number in range(ORIGINALS):
        ref = f"R-{number}"
        for step in (7, 8):
            agent.call("POST", "/handoffs", work.transfer(ref, step))
        arguments = {"order": ref, "amount": number, "currency": "EUR"}
        action = agent.call("POST", "/handoffs", work.action(ref) | {"arguments": arguments})
        if action["status"] == "pending":
            person.approve(action)
        agent.call("POST", f"/handoffs/{action['id']}/start", {"arguments": arguments})
        agent.call("POST", f"/handoffs/{action['id']}/result", {"attempt": 1, "outcome": "succeeded"})


def _spread(copies: int) -> None:
    from django.db import transaction

    from handoffs.models import Project

    block = Project.objects.get().last_seq
    grow(ORIGINALS, 1, copies)
    project, now = Project.objects.get(), datetime.now(UTC)
    with transaction.atomic():
        for copy in range(copies + 1):
            at, seqs = now - timedelta(days=DAYS) * (1 - copy / copies), (copy * block + 1, (copy + 1) * block)
            project.events.filter(seq__range=seqs).update(at=at)
            project.handoffs.filter(seq__range=seqs).update(created_at=at)
            project.reviews.filter(seq__range=seqs).update(opened_at=at - timedelta(seconds=copy))


if __name__ == "__main__":
    os.environ["DJANGO_SETTINGS_MODULE"] = "handrail.settings"
    django.setup()
    _spread(int(sys.argv[1]))
