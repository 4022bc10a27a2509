import subprocess
import zipfile
from concurrent.futures import ThreadPoolExecutor
from io import BytesIO

import httpx
import pytest
from django.db import connection

from decisions.audit.verify import verify
from handoffs.models import Event, Task
from tests.app.audit.test_erasing import tables_holding
from tests.support.clients import Browser, ok
from tests.support.files import upload
from tests.support.forgetting import Found
from tests.support.programs import eventually
from tests.support.remains import in_data_folder
from tests.support.servers import HANDRAIL, Server

TASKS = 25


def note(agent, ref, text):
    agent.hand_off("scribe", None, None, kind="note", summary=text, task_ref=ref)


@pytest.fixture
def customer(environment, agent, admin):
    for number in range(TASKS):
        note(agent, f"SUP-{number}", "Quokkason wants a refund. " * (1 + number * 20))
        note(agent, f"OTHER-{number}", "Echidnason wants one too")
    for number in range(3):
        ok(agent.put("/memory/customers/quokkason", {"value": number}))
    admin.approve(agent.propose("Never phone Quokkason"))
    upload(agent, b"Dear Quokkason, " * 9000, "letter.txt")


def erased():
    return Task.objects.exclude(erased_at=None).count()


def kill_midway(process):
    try:
        eventually(lambda: erased() >= 2, seconds=90)
    finally:
        process.kill()
        process.wait()
    assert erased() < TASKS


def assert_forgotten(project):
    verify(project.pk)
    assert erased() == Event.objects.filter(type="task.erased").count() == TASKS
    assert tables_holding("okkason") == set()
    assert in_data_folder("okkason|idnason") == ({"idnason"} if connection.vendor == "sqlite" else set())


def test_a_second_run_finishes_what_a_killed_command_began(customer, environment, project):
    command = [*HANDRAIL, "forget", "Quokkason", "--yes"]
    kill_midway(subprocess.Popen(command, env=environment, stdout=subprocess.DEVNULL))
    verify(project.pk)

    done = subprocess.run(command, env=environment, capture_output=True, text=True)

    assert done.returncode == 0, done.stderr
    assert_forgotten(project)


def test_a_second_search_finishes_what_a_killed_server_began(customer, environment, project, admin):
    with Server(environment | {"HANDRAIL_LOG_LEVEL": "info"}) as server, ThreadPoolExecutor() as pool:
        erasing = pool.submit(Found(Browser(admin.person, server.url), "Quokkason").erase)
        kill_midway(server.process)
        assert isinstance(erasing.exception(), httpx.TransportError)
        assert "/settings/forget" in server.output
        assert "okkason" not in server.output
    verify(project.pk)

    with Server(environment) as server:
        found = Found(Browser(admin.person, server.url), "Quokkason")
        assert zipfile.is_zipfile(BytesIO(found.send("export").content))
        assert "has been scrubbed" in found.erase()
        assert_forgotten(project)
