"""What people and other projects notice while agents send more than the server can take."""

import asyncio
import json
import multiprocessing
import random
import statistics
import time
import uuid
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from dataclasses import dataclass, field
from itertools import count
from typing import Any

import httptools
import httpx
import psutil

from benchmarks import work
from benchmarks.rig import Rig
from benchmarks.serving import Figures, megabytes

BATCH, SPANS = 100, 20_000
_PROBE_EVERY = 0.2  # seconds

Write = tuple[str, bytes, int]  # a path, a body, and how many handoffs or spans it holds


def _singles(name: str) -> Iterator[Write]:
    for n in count():
        yield "/api/v1/handoffs", json.dumps(work.transfer(f"{name}-{n // 9}", n % 9)).encode(), 1


def _batches(name: str) -> Iterator[Write]:
    for n in count():
        items = [work.transfer(f"{name}-{n // 9}-{item}", n % 9) for item in range(BATCH)]
        yield "/api/v1/handoffs/batch", json.dumps({"items": items}).encode(), BATCH


def _traces(name: str) -> Iterator[Write]:
    while True:
        trace, now = uuid.uuid4().hex, time.time_ns()
        span = {"traceId": trace, "name": name, "startTimeUnixNano": str(now), "endTimeUnixNano": str(now + 1000)}
        spans = [span | {"spanId": f"{n + 1:016x}"} for n in range(SPANS)]
        yield "/v1/traces", json.dumps({"resourceSpans": [{"scopeSpans": [{"spans": spans}]}]}).encode(), SPANS


@dataclass(frozen=True)
class Load:
    name: str
    agents: int
    writes: Callable[[str], Iterator[Write]] = _singles


PEAKS = (Load("2 agents", 2), Load("8 agents", 8))
FLOODS = (
    Load("100 agents", 100),
    Load("400 agents", 400),
    Load(f"8 agents sending batches of {BATCH}", 8, _batches),
    Load(f"2 agents sending traces of {SPANS:,} spans", 2, _traces),
)


def overload(rig: Rig, *, seconds: float = 15) -> Figures:
    """Raise the load step by step. At every step a person opens the inbox and gives verdicts."""
    rig.command("project", "add", "quiet", "--policy", "route")
    neighbour_key = rig.command("key", "add", "--project", "quiet")
    # The agents get a process of their own, so that they do not share a GIL with the code that times the person.
    with (
        rig.serving(),
        ProcessPoolExecutor(1, multiprocessing.get_context("fork")) as agents,
        httpx.Client(base_url=rig.server.url, cookies=rig.cookies(), timeout=120, trust_env=False) as browser,
    ):
        rig.person().call("PUT", "/contracts/every-transfer", work.CONTRACT)
        probe, process, peak = _Probe(rig, browser, neighbour_key), psutil.Process(rig.server.process.pid), 0.0
        probe.open_cards(2)
        probe.once()
        for load in (*PEAKS, *FLOODS):
            probe.times.clear()
            probe.open_cards(2 * int(seconds / _PROBE_EVERY))
            flood, memory = agents.submit(_flood, rig.server.port, rig.agent_key, load, seconds), []
            while not flood.done():
                if probe.pending:
                    probe.once()
                memory.append(megabytes(process))
                time.sleep(_PROBE_EVERY)
            tally = flood.result()
            rate = tally.done / tally.seconds
            peak = max(peak, rate) if load in PEAKS else peak
            of_peak = f", {rate / peak:.0%} of the peak" if load in FLOODS and load.writes is _singles else ""
            yield f"{load.name}: written a second", f"{rate:.0f}{of_peak}"
            refusals = ", ".join(f"{number:,} × {status}" for status, number in tally.refused.items())
            after = f", after {_p95(tally.refusal_times):.0f} ms at p95" if refusals else "none"
            yield f"{load.name}: refused", refusals + after
            yield (
                f"{load.name}: {', '.join(probe.times)}, p95",
                ", ".join(f"{_p95(times):.0f} ms" for times in probe.times.values()),
            )
            yield f"{load.name}: memory early, at the end", f"{memory[len(memory) // 4]:.0f} MB, {memory[-1]:.0f} MB"


class _Probe:
    """A person in a browser and at the API, an agent that waits for that person, and an agent of another project."""

    def __init__(self, rig: Rig, browser: httpx.Client, neighbour_key: str) -> None:
        self._browser, self._person, self._agent = browser, rig.person(), rig.agent()
        self._neighbour = rig.client({"Authorization": f"Bearer {neighbour_key}"})
        self._token, self._numbers = browser.cookies["handrail_csrf"], count()
        self.pending: list[dict[str, Any]] = []
        self.times: dict[str, list[float]] = {}

    def open_cards(self, number: int) -> None:
        while len(self.pending) < number:
            self.pending.append(self._agent.call("POST", "/handoffs", work.action(f"P-{next(self._numbers)}")))

    def once(self) -> None:
        handoff, card = self.pending.pop(), self.pending.pop()["review"]
        self._agent.send("GET", f"/api/v1/handoffs/{handoff['id']}?wait=60")
        self._note("inbox", self._browser.get("/").raise_for_status().elapsed.total_seconds() * 1000)
        form = {
            "verdict": "approve",
            "digest": card["digest"],
            "csrfmiddlewaretoken": self._token,
        }
        answer = self._browser.post(f"/reviews/{card['id']}/verdict", data=form | {"form_id": uuid.uuid4().hex})
        if not answer.is_redirect:
            raise RuntimeError(f"The verdict's form was answered with {answer.status_code}.")
        self._note("verdict by form", answer.elapsed.total_seconds() * 1000)
        with ThreadPoolExecutor(1) as thread:
            woken = thread.submit(lambda: (self._agent.receive(), time.perf_counter()))
            began = time.perf_counter()
            self._person.approve(handoff)
            self._note("by API", (time.perf_counter() - began) * 1000)
            body, arrived = woken.result()
        if json.loads(body)["status"] != "approved":
            raise RuntimeError("An agent woke without its verdict.")
        self._note("its agent goes on", (arrived - began) * 1000)
        write = self._neighbour.milliseconds("POST", "/api/v1/handoffs", work.transfer(handoff["id"], 0))
        self._note("another project's write", write)

    def _note(self, name: str, milliseconds: float) -> None:
        self.times.setdefault(name, []).append(milliseconds)


def _p95(times: list[float]) -> float:
    return statistics.quantiles(times, n=20, method="inclusive")[-1] if len(times) > 1 else times[0]


@dataclass
class _Tally:
    done: int = 0
    seconds: float = 0
    refused: Counter[int] = field(default_factory=Counter)
    refusal_times: list[float] = field(default_factory=list)


def _flood(port: int, key: str, load: Load, seconds: float) -> _Tally:
    tally, began = _Tally(), time.perf_counter()

    async def write_until(end: float) -> None:
        """Write without a pause, and honour `Retry-After` as the clients do."""
        reader, writer = await asyncio.open_connection("127.0.0.1", port)
        for path, body, size in load.writes(uuid.uuid4().hex[:8]):
            head = f"POST {path} HTTP/1.1\r\nHost: 127.0.0.1\r\nAuthorization: Bearer {key}\r\n"
            head += f"Content-Type: application/json\r\nIdempotency-Key: {uuid.uuid4().hex}\r\n"
            while (sent := time.perf_counter()) < end:
                writer.write(f"{head}Content-Length: {len(body)}\r\n\r\n".encode() + body)
                answer = await _Answer().read(reader)
                if answer.status < 300:
                    tally.done += size
                    tally.seconds = time.perf_counter() - began
                    break
                if answer.status not in (429, 503) or not answer.retry_after:
                    raise RuntimeError(f"The server answered {answer.status}.")
                tally.refused[answer.status] += 1
                tally.refusal_times.append((time.perf_counter() - sent) * 1000)
                await asyncio.sleep(answer.retry_after * random.uniform(1, 2))
            if time.perf_counter() >= end:
                break
        writer.close()

    async def run() -> None:
        await asyncio.gather(*[write_until(began + seconds) for _ in range(load.agents)])

    asyncio.run(run())
    return tally


class _Answer:
    status = retry_after = 0
    _is_whole = False

    async def read(self, reader: asyncio.StreamReader) -> "_Answer":
        parser = httptools.HttpResponseParser(self)
        while not self._is_whole:
            if not (data := await reader.read(65_536)):
                raise ConnectionError("The server closed the connection.")
            parser.feed_data(data)
        self.status = parser.get_status_code()
        return self

    def on_header(self, name: bytes, value: bytes) -> None:
        if name == b"retry-after":
            self.retry_after = int(value)

    def on_message_complete(self) -> None:
        self._is_whole = True
