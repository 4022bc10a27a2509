"""Runs in a framework's environment: imports one scenario module, then forks a process for each case on stdin.

Importing a framework costs seconds and a fork costs nothing. The host itself never runs a case, so each fork
knows as little of earlier runs as a new process does. A scenario module must start no thread when it is imported.
"""

import atexit
import gc
import importlib
import json
import os
import sys
import threading
import traceback
import uuid
from pathlib import Path

DECLINED = "The card was declined"
MCP_ERROR = {"isError": True, "content": [{"type": "text", "text": DECLINED}]}


class Stage:
    """What a scenario's `play(stage)` is given: the case, the models' script and a record of what happened."""

    def __init__(self, case, record, folder):
        self.case, self.folder, self._record = case, Path(folder), Path(record)
        self._script = {agent: list(steps) for agent, steps in case["script"].items()}

    def note(self, event, **details):
        with self._record.open("a") as record:
            record.write(json.dumps({"event": event, **details}, default=str) + "\n")

    def step(self, agent, *, system, messages, tools=None):
        """Note that this agent's model was called, and give its next step.

        `system` is text, `messages` a list of texts, and `tools` maps each tool's name to its JSON Schema.
        """
        self.note("model", agent=agent, system=system, messages=messages, tools=tools or {})
        steps = self._script.get(agent)
        return steps.pop(0) if steps else {"say": f"{agent} is done"}

    def refund(self, order, amount, declined=MCP_ERROR):
        """The body of the tool `refund`. `declined` is the framework's form of an error result."""
        self.note("refund", arguments={"order": order, "amount": amount})
        if self.case.get("tool_fails") == "raises":
            raise RuntimeError("The bank hung up")
        return declined if self.case.get("tool_fails") == "returns" else f"Refunded {amount} on {order}"

    def look_up_order(self, order):
        return f"{order}: one kettle, paid 640 by card"

    def ship(self, item, count, speed):
        self.note("ship", arguments={"item": item, "count": count, "speed": speed})
        return "Shipped"

    def call_id(self, place):
        """The id of the call at this place in a reply."""
        return f"call_{place}" if self.case.get("call_ids") == "reused" else uuid.uuid4().hex

    def options(self):
        """What the case says about the options that all four adapters share."""
        gated = self.case["gated"]
        shared = {"routes": gated, "tools": ["refund", "ship"] if gated else [], "wait": self.case["mode"] == "wait"}
        return shared | {name: self.case[name] for name in ("operation_keys", "context") if name in self.case}

    @property
    def thought(self):
        """The hidden reasoning in each reply from a model, if the case has the key `thought`."""
        return self.case.get("thought")

    @property
    def saves(self):
        return self.case["mode"] == "pause" or self.case.get("save")


def perform(scenario, request):
    with Path(request["log"]).open("w") as log:
        os.dup2(log.fileno(), 1)
        os.dup2(log.fileno(), 2)
    os.environ.update(request["variables"])
    stage = Stage(request["case"], request["record"], request["folder"])
    try:
        if "scenario" in stage.case:
            scenario = importlib.import_module(stage.case["scenario"])
        ending = {"output": scenario.play(stage)}
    except BaseException as error:
        traceback.print_exc()
        ending = {"error": [kind.__name__ for kind in type(error).__mro__]}
    stage.note("returned", **ending)
    # What an ending interpreter does, short of the slow unloading of every module.
    threading._shutdown()
    atexit._run_exitfuncs()
    sys.stdout.flush()
    stage.note("exited")


def warm_up():
    """Import once what the client would import at its first request in every fork."""
    for name in ("httpcore", "anyio._backends._asyncio"):
        importlib.import_module(name)


def main():
    answers = os.fdopen(os.dup(1), "w", buffering=1)
    os.dup2(2, 1)
    scenario = importlib.import_module(sys.argv[1])
    warm_up()
    gc.freeze()
    forks = []
    for line in sys.stdin:
        if not (pid := os.fork()):
            try:
                perform(scenario, json.loads(line))
            finally:
                os._exit(0)
        forks.append(pid)
        print(pid, file=answers)
    # Forks are reaped only now, so that no id which the tests hold can come to name another process.
    for pid in forks:
        os.waitpid(pid, 0)


if __name__ == "__main__":
    main()
