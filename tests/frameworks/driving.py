"""Drives a real agent framework, in its own environment, through one small story.

A framework has a module in `scenarios/` with `play(stage)` (see `scenarios/host.py`). It builds two agents on the
framework's offline model, connects the adapter, runs them and returns the last text, or "paused". `researcher`
starts; it can hand off to `drafter`, call the tool `refund(order, amount)` and, where the framework has agents as
tools, delegate to `checker`. Each model's steps are in the case's `script`, and it says that it is done when they
run out. `stage.case` also has:

    task       the task's ref
    gated      True: every route and `refund` are gated. False: none is.
    mode       "wait" in place; "pause" and save the run in `stage.folder`; "resume" from what was saved there,
               which it leaves as it found it, so that the same state can be resumed twice
    messages   what the end user says, one run for each, in one conversation
    stream     use the framework's streaming entry point
    impatient  the server is down: give the client little time to retry
    scenario   another module in `scenarios/`, which plays this case in place of the story

A test can add keys of its own.
"""

import json
import os
import signal
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

from tests.support.environments import QUIET, ROOT, agent_environment, python_with
from tests.support.programs import eventually
from tests.support.servers import clean_environment

HERE = Path(__file__).parent
DEFAULTS = {"task": "SUP-1", "gated": True, "mode": "wait", "messages": ["Renew the freight agreement"]}


def hand_off(to="drafter", **fields):
    """A step: call the framework's handoff tool with these fields."""
    return {"hand_off": to, "fields": {"allowed_next_action": "Draft clauses 1 to 3", "sources": ["a.pdf"]} | fields}


def delegate(to="checker", request="Check the rates"):
    return {"delegate": to, "request": request}


def refund(order="A-7", amount=500):
    return {"call": "refund", "arguments": {"order": order, "amount": amount}}


def say(text):
    return {"say": text}


@dataclass(frozen=True)
class Framework:
    scenario: str  # a module in scenarios/
    requirements: str  # a file in this folder

    @property
    def python(self):
        return python_with(HERE / self.requirements)


class Host:
    """The process that has imported a framework."""

    def __init__(self, framework):
        self._log = tempfile.TemporaryFile("w+")  # noqa: SIM115 - closed in stop()
        command = [framework.python, HERE / "scenarios/host.py", framework.scenario]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": self._log}
        self._process = subprocess.Popen(command, env=clean_environment(**QUIET), text=True, **pipes)

    def fork(self, request):
        print(json.dumps(request), file=self._process.stdin, flush=True)
        if not (pid := self._process.stdout.readline()):
            self._log.seek(0)
            raise AssertionError(self._log.read())
        return int(pid)

    def stop(self):
        try:
            self._process.communicate(timeout=30)
        finally:
            self._process.kill()
            self._log.close()


class Run:
    """One process that plays one case. It goes on while the test acts as the reviewer."""

    def __init__(self, host, folder, number, variables, case):
        self._record, self._log = folder / f"record-{number}", folder / f"log-{number}"
        self._record.touch()
        self._log.touch()
        files = {"record": str(self._record), "log": str(self._log), "folder": str(folder)}
        self.pid = host.fork({"case": DEFAULTS | case, "variables": variables, **files})

    @property
    def log(self):
        return self._log.read_text()

    def events(self, kind):
        whole_lines = self._record.read_text().split("\n")[:-1]
        return [event for event in map(json.loads, whole_lines) if event["event"] == kind]

    def calls(self, agent):
        """Each call of this agent's model so far: its `system` text, `messages` and `tools`."""
        return [call for call in self.events("model") if call["agent"] == agent]

    def prompts(self, agent):
        return ["\n".join([call["system"], *call["messages"]]) for call in self.calls(agent)]

    @property
    def refunds(self):
        return [event["arguments"] for event in self.events("refund")]

    def until(self, condition):
        """Wait for something that must come true while the run is still going."""
        result = eventually(lambda: condition() or self.events("returned"), seconds=60)
        assert not self.events("returned"), f"It ended early: {self.events('returned')}\n{self.log}"
        return result

    def card(self, person):
        """The one review that this run now waits for."""
        (card,) = self.until(person.cards)
        return card

    def ending(self):
        """Wait for the process to end. Gives `output`, or `error`: the names of the exception's classes."""
        eventually(lambda: self.events("exited"), seconds=60)
        return self.events("returned")[0]

    def finish(self):
        ending = self.ending()
        assert "error" not in ending, self.log
        return ending["output"]

    def kill(self):
        os.kill(self.pid, signal.SIGKILL)


def example(name, framework, api):
    """Start an example as its reader would."""
    command = [framework.python, ROOT / "clients/python/examples" / name]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    return subprocess.Popen(command, env=agent_environment(api), text=True, **pipes)
