"""Plays the story of driving.py with a TypeScript framework. The Node side is in clients/typescript/tests/story."""

from dataclasses import dataclass
from functools import partial

import pytest

from tests.ecosystem.clients.typescript import PACKAGE, built
from tests.ecosystem.frameworks.conformance import CASES, Conformance
from tests.ecosystem.frameworks.driving import Host
from tests.support.environments import QUIET
from tests.support.servers import clean_environment


@dataclass(frozen=True)
class NodeFramework:
    story: str  # a module in clients/typescript/tests/story

    def host(self):
        return NodeHosts(self.story)


class NodeProcess(Host):
    def __init__(self, story):
        super().__init__(
            ["node", "tests/story/host.mjs", story], cwd=PACKAGE, env=clean_environment(**QUIET, PATH=built())
        )

    def end(self):
        self._process.kill()


class NodeHosts:
    """Node cannot fork, and loading a framework is slow. So runs share a process, unless they ask for their own."""

    def __init__(self, story):
        self._story = story
        self._processes = [NodeProcess(story)]

    def start(self, request):
        process = self._processes[0]
        if request["case"].get("own_process"):
            self._processes.append(process := NodeProcess(self._story))
        return process, process.start(request)

    def kill(self, run):
        process, number = run
        if process is self._processes[0]:
            process.start({"abort": number})
        else:
            process.end()

    def stop(self):
        for process in self._processes:
            process.stop()


# Streaming changes when the calls of a reply start, and how their results reach the model.
STREAMED = ["edit_runs", "call_id_reused_in_the_same_turn", "two_calls", "identical_calls", "restart_while_paused"]
# Of the adapters' own cases, `make test` streams those in which the gate must hold. `make test-long` streams all.
_ALWAYS_STREAMED = ("an incomplete handoff is repaired", "nothing runs")


def generated_and_streamed(cases):
    """Run a test with each `case`, with and without `stream`."""
    plain = [pytest.param(case, False, id=f"{case}-generate") for case in cases]
    streamed = [
        pytest.param(
            case, True, id=f"{case}-stream", marks=() if case.startswith(_ALWAYS_STREAMED) else pytest.mark.long
        )
        for case in cases
    ]
    return pytest.mark.parametrize(("case", "stream"), plain + streamed)


class NodeConformance(Conformance):
    @pytest.mark.parametrize("streamed_case", STREAMED)
    def test_streamed(self, streamed_case, play, reviewer):
        case = CASES[streamed_case]

        case.check(partial(play, stream=True, **case.set_up), reviewer)

    @pytest.fixture
    def play(self, play, request):
        """In a case about a restart, the first run has a process of its own, and the later ones are in another."""
        own_process = iter([request.node.callspec.params.get("case_name", "").startswith("restart")])
        return lambda *steps, **case: play(*steps, own_process=next(own_process, False), **case)
