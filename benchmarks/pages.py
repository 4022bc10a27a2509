"""Every page in three installations: with one large project, with 301 projects, and with both.

`python -m benchmarks.pages PORT` makes one of each thing that has a page, and prints the pages' addresses.
`python -m benchmarks.pages` adds the 300 projects.
"""

import json
import os
import random
import statistics
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

import django

from benchmarks import reading, work
from benchmarks.reviewing import PAINTED, signed_in_page
from benchmarks.rig import Client, Rig, installation
from benchmarks.serving import Figures
from tests.support import browsers, programs

PROJECTS = 300
TASKS = 3  # of ten handoffs each, in each of those projects
TARGET = 100  # milliseconds
VISITS = 20
MOST_MILLISECONDS = 4000  # for all visits to one page, so a slow page gets fewer
# It times a search from its submission until its results are painted.
_SUBMIT_AND_TIME = f"""async () => {{
    const began = performance.now();
    const settled = new Promise((done) => document.addEventListener("htmx:afterSettle", done, {{once: true}}));
    document.querySelector("main form").requestSubmit();
    await settled;
    await ({PAINTED})();
    return performance.now() - began;
}}"""

Visit = Callable[[], float]


def pages(rig: Rig, stored: int) -> Figures:
    with rig.serving():
        reading.fill(rig)
    reading.grow_to(rig, stored, 1, reading.copies_for(stored))
    yield from _in_three_installations(rig, stored)


def after_reading(rig: Rig, stored: int) -> Figures:
    """Both parts on one database, since growing it takes longest."""
    yield from reading.reading(rig, stored)
    yield from _in_three_installations(rig, stored)


def _in_three_installations(large: Rig, stored: int) -> Figures:
    with large.serving():
        addresses = _furnish(large)
        yield from _every_page(large, addresses, f"{stored:,} stored")
    with _with_more_projects(large):
        yield from _every_page(large, addresses, case := f"{stored:,} stored and {PROJECTS + 1} projects")
        yield from _searches(large, case)
    with installation(large.database_url) as small:
        with small.serving():
            reading.fill(small)
            addresses = _furnish(small)
        with _with_more_projects(small):
            yield from _every_page(small, addresses, case := f"{PROJECTS + 1} projects")
            yield from _searches(small, case)


def _furnish(rig: Rig) -> Any:
    """Return the pages' addresses by name, and the names of those that only an installation admin may open."""
    rig.command("user", "add", "owner", "--admin")
    rig.command("user", "add", "colleague", "--project", "bench", "--role", "admin")
    keys = {"AGENT_KEY": rig.agent_key, "PERSONAL_KEY": rig.personal_key}
    return json.loads(_run(rig.environment | keys, str(rig.server.port)))


@contextmanager
def _with_more_projects(rig: Rig) -> Iterator[None]:
    _run(rig.environment)
    with rig.serving():
        yield


def _run(environment: dict[str, str], *arguments: str) -> bytes:
    return subprocess.check_output([sys.executable, "-m", __name__, *arguments], env=environment)


def _every_page(rig: Rig, addresses: Any, case: str) -> Figures:
    (paths, for_owner), admin, owner = addresses, rig.browser(), rig.browser("owner")
    times = _times({name: _visit(owner if name in for_owner else admin, path) for name, path in paths.items()})
    quick = sum(_p95(each) < TARGET for each in times.values())
    yield f"Pages under {TARGET} ms at the 95th percentile: {case}", f"{quick} of {len(times)}"
    for name in sorted(times, key=lambda name: _p95(times[name]), reverse=True):
        yield f"`{name}`, 95th percentile (median): {case}", _in_words(times[name])


def _searches(rig: Rig, case: str) -> Figures:
    """Compare the same searches by someone who is in every project, and by someone who is only in the first."""
    people = {f"{PROJECTS + 1} projects": "admin", "one project": "colleague"}
    clients = {place: rig.browser(person) for place, person in people.items()}
    visits = {
        f"Search for `{words}` by a person in {place}": _visit(client, f"/search?q={words}")
        for words in reading.SEARCHES
        for place, client in clients.items()
    }
    times = _times(visits)
    chromium = programs.find("chromium") or sys.exit(programs.how_to_get("chromium"))
    with browsers.chromium(chromium) as browser:
        tabs = {place: _tab(rig, browser, person) for place, person in people.items()}
        visits = {
            f"Search for `{words}` in Chromium by a person in {place}": partial(_search_in, tab, words)
            for words in reading.SEARCHES
            for place, tab in tabs.items()
        }
        times |= _times(visits)
    for name, each in times.items():
        yield f"{name}, 95th percentile (median): {case}", _in_words(each)


def _tab(rig: Rig, browser: Any, person: str) -> Any:
    tab = signed_in_page(rig, browser, person)
    tab.goto("/search")
    return tab


def _search_in(tab: Any, words: str) -> float:
    tab.get_by_label("Words or a ref").fill(words.replace("+", " "))
    return float(tab.evaluate(_SUBMIT_AND_TIME))


def _visit(browser: Client, path: str) -> Visit:
    return partial(browser.milliseconds, "GET", path, accept_redirect=True)


def _times(visits: dict[str, Visit]) -> dict[str, list[float]]:
    """Visit the pages in turn, so that none finds its rows in the connection's cache, or gets all of a slow spell.

    The first round loads the pages' code and templates, and is not counted.
    """
    times: dict[str, list[float]] = {name: [] for name in visits}
    for number in range(1 + VISITS):
        for name, visit in visits.items():
            if number < 3 or sum(times[name][1:]) < MOST_MILLISECONDS:
                times[name].append(visit())
    return {name: each[1:] for name, each in times.items()}


def _p95(times: list[float]) -> float:
    return statistics.quantiles(times, n=20, method="inclusive")[-1]


def _in_words(times: list[float]) -> str:
    return f"{_p95(times):.0f} ms ({statistics.median(times):.0f} ms)"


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
    """Make `admin` a member of every project, in place of an installation admin.

    The projects write by turns, in a random order, so that all have recent work. The last refund of each still waits.
    """
    from django.db import connection

    from decisions.intake.submission import submit
    from decisions.policy.saving import start_project
    from decisions.reviews.verdicts import VerdictInput, give_verdict
    from handoffs.actors import COMMAND_LINE
    from handoffs.models import Person, Project, Role
    from handoffs.parsing.documents import read_document
    from handoffs.projects.keys import create_key, find_key
    from handoffs.projects.management import give_role
    from handrail.notifications import fanout
    from handrail.search import indexer

    if connection.vendor == "sqlite":
        connection.cursor().execute("PRAGMA synchronous=OFF")  # for this process only
    Person.objects.filter(username="admin").update(is_superuser=False)
    admin, agents = Person.objects.get(username="admin"), {}
    for number in range(PROJECTS):
        project = start_project(f"team-{number}", policy="route", by=COMMAND_LINE)
        give_role(project, admin, Role.ADMIN, by=COMMAND_LINE)
        key = find_key(create_key(project, by=COMMAND_LINE))
        assert key
        agents[project] = key.as_actor()
    turns = [project for project in agents for _ in range(10 * TASKS)]
    random.Random(1).shuffle(turns)
    written = dict.fromkeys(agents, 0)

    def write(project: Project) -> None:
        task, step = divmod(written[project], 10)
        written[project] += 1
        ref = f"T-{project.pk}-{task}"
        document = work.transfer(ref, step) if step < 9 else work.action(ref)
        handoff, _ = submit(project, read_document(json.dumps(document).encode()), by=agents[project])
        if step == 9 and task < TASKS - 1:
            review = handoff.reviews.get()
            give_verdict(review, VerdictInput("approve", review.digest), by=admin.as_actor())

    # Do what a running server would have done meanwhile, so that the search index has as many segments as in use.
    for number, project in enumerate(turns, 1):
        write(project)
        if number % 50 == 0 or number == len(turns):
            indexer.run_due(threading.Event())
    while fanout.follow():
        pass


if __name__ == "__main__":
    os.environ["DJANGO_SETTINGS_MODULE"] = "handrail.settings"
    django.setup()
    _print_addresses(int(sys.argv[1])) if sys.argv[1:] else _add_projects()
