"""Running work from `large` in a process of its own, under caps, and measuring each of its steps.

The time is CPU time, which other work on the machine disturbs far less than it does the clock.
"""

import json
import os
import resource
import subprocess
import sys
import time
import uuid
from contextlib import contextmanager
from pathlib import Path

MEMORY = 2**30


def measure(environment, jobs, *, seconds):
    """For each `(name, size)`: the CPU seconds of its steps, and the MB by which the process has grown so far."""
    command = [sys.executable, "-m", __name__, json.dumps(jobs), str(seconds)]
    root = Path(__file__).parents[3]
    child = subprocess.run(command, env=environment, cwd=root, capture_output=True, text=True, timeout=3600)
    results = [json.loads(line) for line in child.stdout.splitlines()]
    assert child.returncode == 0, f"{jobs[len(results) :][:1]} ended with {child.returncode}: {child.stderr[-3000:]}"
    return results


class Team:
    """A new project, with an agent and an admin."""

    def __init__(self):
        from decisions.policy.saving import start_project
        from handoffs.actors import COMMAND_LINE
        from tests.support.clients import agent_of, person_in

        self.project = start_project(f"p{uuid.uuid4().hex[:12]}", by=COMMAND_LINE)
        self.agent, self.admin = agent_of(self.project), person_in(self.project, "admin", f"admin-{self.project.slug}")
        self.seconds = {}

    @contextmanager
    def step(self, name):
        """A step that is taken twice counts at its slower."""
        began = time.process_time()
        yield
        self.seconds[name] = max(self.seconds.get(name, 0), time.process_time() - began)

    @contextmanager
    def timing_transactions(self):
        """The longest is the step `locked`: other writers wait for it."""
        from unittest.mock import patch

        from django.db import connection
        from django.db.transaction import Atomic

        enter, leave, steps = Atomic.__enter__, Atomic.__exit__, []

        def entering(atomic):
            if not connection.in_atomic_block:
                steps.append(self.step("locked"))
                steps[-1].__enter__()
            enter(atomic)

        def leaving(atomic, *error):
            leave(atomic, *error)
            if not connection.in_atomic_block:
                steps.pop().__exit__(None, None, None)

        with patch.multiple(Atomic, __enter__=entering, __exit__=leaving):
            yield


def _peak():
    # On Linux `ru_maxrss` starts at the size of the parent, and so would hide any smaller peak.
    if (status := Path("/proc/self/status")).exists():
        return int(status.read_text().partition("VmHWM:")[2].split()[0]) / 2**10
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20


def _cap(kind, limit):
    resource.setrlimit(kind, (limit, resource.getrlimit(kind)[1]))


def _main(jobs, seconds):
    os.environ["DJANGO_SETTINGS_MODULE"] = "handrail.settings"
    import django

    django.setup()
    from tests.system.faults.large import PAST, WITHIN

    _cap(resource.RLIMIT_CORE, 0)
    _cap(resource.RLIMIT_DATA, MEMORY)
    for name in ("note sections", "spans"):  # so that no job pays for imports and templates
        WITHIN[name][1](Team(), 2)
    before = _peak()
    for name, size in jobs:
        team = Team()
        _cap(resource.RLIMIT_CPU, int(time.process_time()) + 1 + seconds)
        with team.timing_transactions():
            PAST[name](team) if size is None else WITHIN[name][1](team, size)
        print(json.dumps({"seconds": team.seconds, "memory": _peak() - before}), flush=True)


if __name__ == "__main__":
    _main(json.loads(sys.argv[1]), int(sys.argv[2]))
