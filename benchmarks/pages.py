"""Every page, in a large project, and then for someone who is in 300 more projects.

`python -m benchmarks.pages PORT` makes one of each thing that has a page, and prints the pages' addresses.
`python -m benchmarks.pages` adds the 300 projects.
"""

import json
import os
import statistics
import subprocess
import sys
import time
from functools import partial

import django

from benchmarks import reading, work
from benchmarks.rig import Client, Rig
from benchmarks.serving import Figures

PROJECTS = 300
TARGET = 100  # milliseconds
VISITS = 20
MOST_SECONDS = 4  # for one page, so a slow page gets fewer visits


def pages(rig: Rig, stored: int) -> Figures:
    with rig.serving():
        reading.fill(rig)
    reading.grow_to(rig, stored, 1, reading.copies_for(stored))
    yield from in_grown_project(rig, stored)


def after_reading(rig: Rig, stored: int) -> Figures:
    """Both parts on one database, since growing it takes longest."""
    yield from reading.reading(rig, stored)
    yield from in_grown_project(rig, stored)


def in_grown_project(rig: Rig, stored: int) -> Figures:
    with rig.serving():
        keys = {"AGENT_KEY": rig.agent_key, "PERSONAL_KEY": rig.personal_key}
        addresses, for_admin = json.loads(_run(rig.environment | keys, str(rig.server.port)))
        admin = rig.browser()
        yield from _listed(f"{stored:,} stored", {name: _time(admin, path) for name, path in addresses.items()})
    rig.command("user", "add", "manager", "--project", "bench", "--role", "admin")
    _run(rig.environment)
    with rig.serving():
        admin, manager = rig.browser(), rig.browser("manager")
        times = {name: _time(admin if name in for_admin else manager, path) for name, path in addresses.items()}
        yield from _listed(f"{stored:,} stored and {PROJECTS + 1} projects", times)


def _run(environment: dict[str, str], *arguments: str) -> bytes:
    return subprocess.check_output([sys.executable, "-m", __name__, *arguments], env=environment)


def _time(browser: Client, path: str) -> float:
    """The first visit loads the page's code and templates, and is not counted."""
    visit = partial(browser.milliseconds, "GET", path, accept_redirect=True)
    visit()
    times, end = [visit(), visit()], time.monotonic() + MOST_SECONDS
    while len(times) < VISITS and time.monotonic() < end:
        times.append(visit())
    return statistics.quantiles(times, n=20, method="inclusive")[-1]


def _listed(case: str, times: dict[str, float]) -> Figures:
    quick = sum(each < TARGET for each in times.values())
    yield f"Pages under {TARGET} ms at the 95th percentile: {case}", f"{quick} of {len(times)}"
    for name in sorted(times, key=times.__getitem__, reverse=True):
        yield f"`{name}`: {case}", f"{times[name]:.0f} ms"


def _print_addresses(port: int) -> None:
    from tests.support.every_page import FOR_INSTALLATION_ADMINS, addresses, furnish

    def site(method: str, path: str, body: object) -> object:
        stranger = Client(port, {"Content-Type": "application/json"})
        stranger.send(method, path, body)
        return json.loads(stranger.receive())

    keys = (os.environ[name] for name in ("AGENT_KEY", "PERSONAL_KEY"))
    agent, admin = (Client(port, {"Authorization": f"Bearer {key}"}).call for key in keys)
    found = addresses(furnish("bench", agent, admin, site))
    print(json.dumps([found, [name for name in found if name.startswith(FOR_INSTALLATION_ADMINS)]]))


def _add_projects() -> None:
    """Each has a task with two transfers, and a refund that waits for a person."""
    import threading

    from decisions.intake.submission import submit
    from decisions.policy.saving import start_project
    from handoffs.actors import COMMAND_LINE
    from handoffs.models import Person, Role
    from handoffs.parsing.documents import read_document
    from handoffs.projects.keys import create_key, find_key
    from handoffs.projects.management import give_role
    from handrail.search import indexer

    manager = Person.objects.get(username="manager")
    for number in range(PROJECTS):
        project, ref = start_project(f"team-{number}", policy="route", by=COMMAND_LINE), f"T-{number}"
        give_role(project, manager, Role.ADMIN, by=COMMAND_LINE)
        key = find_key(create_key(project, by=COMMAND_LINE))
        assert key
        for document in (work.transfer(ref, 7), work.transfer(ref, 8), work.action(ref)):
            submit(project, read_document(json.dumps(document).encode()), by=key.as_actor())
    indexer.run_due(threading.Event())


if __name__ == "__main__":
    os.environ["DJANGO_SETTINGS_MODULE"] = "handrail.settings"
    django.setup()
    _print_addresses(int(sys.argv[1])) if sys.argv[1:] else _add_projects()
