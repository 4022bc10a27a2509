"""Drives a real agent framework, in its own environment and in any language, through one small story.

The story
---------
Three agents run on the framework's offline model, with the adapter connected. `researcher` starts. It can hand off to
`drafter`, delegate to `checker`, and call three tools. `checker` has `refund` too.

    look_up_order(order: text)
        Returns "ORDER: one kettle, paid 640 by card". It is never gated.
    refund(order: text, amount: integer)
        Returns "Refunded AMOUNT on ORDER".
    ship(item: text, count: integer, speed: text = "standard")
        Returns "Shipped". Its schema multiplies `count` by 12. If the schema library can, it also drops unknown
        arguments and takes "1" for 1.

A case is a JSON object. Its `script` has each agent's steps, one for each call of its model; see the functions below.
When they run out, the model says "AGENT is done". A run's output is its last text, or "paused". A case also has:

    task            the task's ref
    gated           true: every route, `refund` and `ship` are gated. false: nothing is.
    mode            "wait" in place; "pause" and save the conversation in `folder`; or "resume" from what was saved
                    there, which stays as it is, so that the same state can be resumed twice
    messages        what the end user says, one run for each, in one conversation. "resume" ignores them.
    impatient       the server is down, so give the client little time to retry

These keys are optional, and a framework's own tests can add more:

    stream          use the framework's streaming entry point
    save            with "resume": if the run pauses again, save it in place of the earlier state
    then            with "resume": do not resume, but send this new message from the end user in that conversation
    call_ids        "reused": the model numbers its calls from 0 in every reply. Otherwise no id is used twice.
    tool_fails      after `refund` has noted its call, it "raises", or it "returns" the error "The card was declined"
                    in the framework's own form for an error result (without one, in the form of an MCP result)
    mcp             the address of an MCP server (streamable HTTP, see mcp_bank.py) whose `refund` replaces ours
    operation_keys  by tool, a template such as "refund:{order}", for the adapter's option of that name
    context         the value of the adapter's option of that name. Without this key, the option is not given.
    finish          after the last message, finish the task through the adapter, with this summary
    bare_subagent   `checker` has the same `refund` as `researcher`, but is not itself given the adapter
    sequence        `researcher` and then `drafter` are the fixed steps of one of the framework's workflows
    scenario        the name of another module, which plays this case in place of the story

The host
--------
A host is a process that has loaded the framework. It reads one request a line on stdin, starts a run that shares no
state with earlier runs, and answers with a line that holds the run's process id. A request is a JSON object with the
`case`, the environment `variables` for the client, and three paths: the `folder`, a `log` for the run's output and
errors, and a `record`. To the record, the run appends one JSON object a line, whose `event` is one of:

    model           a model was called: `agent`, `system` (text), `messages` (a list of texts, with tool results and
                    errors among them) and `tools` (a JSON Schema for each name)
    refund, ship    the tool's body ran: `arguments`, as it received them
    returned        the run is over: `output`, or `error` (the names of the exception's classes)
    exited          the last line, once the reports that are sent in the background have gone

scenarios/host.py is the host for Python. For another language, give the test class a `framework` whose `host()`
returns a `Host`, or any object with the same three methods.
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
    """A step: call the framework's handoff tool with these fields. They can include `artifacts`."""
    return {"hand_off": to, "fields": {"allowed_next_action": "Draft clauses 1 to 3", "sources": ["a.pdf"]} | fields}


def delegate(to="checker", request="Check the rates"):
    return {"delegate": to, "request": request}


def refund(order="A-7", amount=500):
    return {"call": "refund", "arguments": {"order": order, "amount": amount}}


def look_up_order(order="A-7"):
    return {"call": "look_up_order", "arguments": {"order": order}}


def ship(**arguments):
    return {"call": "ship", "arguments": arguments}


def together(*steps):
    """A step: make all of these calls in one reply."""
    return {"together": list(steps)}


def say(text):
    return {"say": text}


@dataclass(frozen=True)
class Framework:
    scenario: str  # a module in scenarios/
    requirements: str  # a file in this folder

    @property
    def python(self):
        return python_with(HERE / self.requirements)

    def host(self):
        return Host([self.python, HERE / "scenarios/host.py", self.scenario], env=clean_environment(**QUIET))


class Host:
    """The process that has imported a framework."""

    def __init__(self, command, **options):
        self._log = tempfile.TemporaryFile("w+")  # noqa: SIM115 - closed in stop()
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": self._log}
        self._process = subprocess.Popen(command, text=True, **pipes, **options)

    def start(self, request):
        print(json.dumps(request), file=self._process.stdin, flush=True)
        if not (pid := self._process.stdout.readline()):
            self._log.seek(0)
            raise AssertionError(self._log.read())
        return int(pid)

    def kill(self, pid):
        """End a run at once. This is also called for a run that has ended already."""
        os.kill(pid, signal.SIGKILL)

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
        self._host = host
        self._id = host.start({"case": DEFAULTS | case, "variables": variables, **files})

    @property
    def log(self):
        return self._log.read_text()

    def events(self, *kinds):
        whole_lines = self._record.read_text().split("\n")[:-1]
        return [event for event in map(json.loads, whole_lines) if event["event"] in kinds]

    def calls(self, agent):
        """Each call of this agent's model so far: its `system` text, `messages` and `tools`."""
        return [call for call in self.events("model") if call["agent"] == agent]

    def prompts(self, agent):
        return ["\n".join([call["system"], *call["messages"]]) for call in self.calls(agent)]

    @property
    def refunds(self):
        return [event["arguments"] for event in self.events("refund")]

    @property
    def shipments(self):
        return [event["arguments"] for event in self.events("ship")]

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
        self._host.kill(self._id)


def run_example(name, framework, agent, reviewer):
    """Run an example as its reader would, approve its transfer and its refund, and check that the refund is made."""
    command = [framework.python, ROOT / "clients/python/examples" / name]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    with subprocess.Popen(command, env=agent_environment(agent), text=True, **pipes) as process:
        try:
            for _ in ("transfer", "refund"):
                eventually(lambda: reviewer.cards() or process.poll() is not None, seconds=90)
                assert process.poll() is None, process.stdout.read()
                [card] = reviewer.cards()
                reviewer.approve(card)
            printed, _ = process.communicate(timeout=60)
        finally:
            process.kill()
    assert process.returncode == 0, printed
    assert "Refunded 40 on A-7" in printed, printed
