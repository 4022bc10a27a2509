import os
import signal
import subprocess
import time

import pytest
from django.conf import settings
from django.db import connection

from decisions.audit.verify import verify
from decisions.intake.importing import import_handoffs
from handoffs import clock
from handoffs.actors import COMMAND_LINE
from handoffs.document import Document
from handoffs.models import Project, Task
from handoffs.projects.management import change_settings
from handrail.connect.models import Refusal
from handrail.traces.models import Span, TraceCheck
from tests.app.audit.test_erasing import send_trace, tables_holding
from tests.app.retention.ageing import tell_whole_story
from tests.app.search.results import indexed_words
from tests.support.clients import later, ok
from tests.support.files import attached, upload
from tests.support.programs import eventually
from tests.support.remains import in_data_folder
from tests.support.servers import HANDRAIL, Server

PRUNE = [*HANDRAIL, "prune", "--project", "support"]


def run(command, environment):
    return subprocess.run(command, env=environment, capture_output=True, text=True)


def test_the_words_are_in_no_file_when_the_command_returns(server, environment, project, agent, admin):
    with pytest.MonkeyPatch.context() as here:  # in this process, whose clock can be set back
        for client in (agent, admin, admin.browser):
            here.setattr(client, "url", None)
        tell_whole_story(agent, admin)
    file = upload(agent, b"A letter about zebrafish. " * 1000, "zebrafish.txt")
    agent.hand_off("drafter", None, None, kind="note", summary="See the file", artifacts=attached(file), key="note")
    send_trace(agent)
    agent.post("/handoffs", {"kind": "zebrafish"})
    eventually(Refusal.objects.exists)
    note = {"trace_id": "c" * 32, "last_at": clock.now(), "reason": "unknown", "scope": "zebrafish"}
    TraceCheck.objects.create(project=project, **note)
    form = {"text": "A zebrafish comment", "form_id": "f" * 32}
    assert admin.browser.post("/p/support/comment/SUP-1", **form).status_code == 302
    card = ok(agent.post("/tasks/SUP-1/questions", {"question": "Which zebrafish?"}))
    verdicts = [{"review": card["id"], "digest": card["digest"], "verdict": "answer", "answer": "That zebrafish"}] * 2
    ok(admin.post("/verdicts", {"items": verdicts}, key="many"))
    agent.hand_off(to="editor", action="Keep the axolotl", task_ref="OPEN")
    eventually(lambda: "axolotl" in indexed_words())
    assert tables_holding("zebrafish") >= {model._meta.db_table for model in (Span, TraceCheck, Refusal)}
    is_sqlite = connection.vendor == "sqlite"
    assert not is_sqlite or in_data_folder("brafish")

    dry = run([*PRUNE, "--older-than", "0d", "--dry-run"], environment)
    assert dry.stdout.startswith("Would prune 2 tasks with")
    assert not Task.objects.exclude(pruned_seq=0).exists()
    done = run([*PRUNE, "--older-than", "0d"], environment)

    assert in_data_folder("brafish|olotl") == ({"olotl"} if is_sqlite else set())
    assert tables_holding("brafish") == set()
    assert (done.returncode, done.stderr) == (0, "")
    assert done.stdout.startswith("Pruned 2 tasks with")
    assert done.stdout.endswith("Kept 1 task: a card is open.\n")
    verify(project.pk)


def test_the_command_and_then_the_server_are_killed_and_a_later_run_finishes(environment, project):
    def kill_once_past(process, count):
        deadline = time.monotonic() + 90
        while project.events.filter(type="task.erased").count() <= count:
            assert time.monotonic() < deadline
            assert process.poll() is None
            time.sleep(0.003)
        os.kill(process.pid, signal.SIGKILL)
        process.wait()
        verify(project.pk)
        assert Task.objects.filter(pruned_at=None).exists()
        return project.events.filter(type="task.erased").count()

    def note(ref, number):
        return Document(kind="note", task_ref=ref, summary=f"zebrafish {number}", observed=True)

    for days, notes in ((41, [note("LONG", n) for n in range(300)]), (40, [note(f"S-{n}", n) for n in range(100)])):
        with later(days=-days):
            list(import_handoffs(project, notes, by=COMMAND_LINE))

    with subprocess.Popen([*PRUNE, "--older-than", "30d"], env=environment) as command:
        try:
            steps = kill_once_past(command, 1)
        finally:
            command.kill()
    with Server(environment) as server:
        change_settings(project, by=COMMAND_LINE, keep_days=30)
        kill_once_past(server.process, steps + 12)
    done = run(PRUNE, environment)

    assert (done.returncode, done.stderr) == (0, "")
    assert not Task.objects.filter(pruned_at=None).exists()
    assert not tables_holding("brafish")
    assert not in_data_folder("brafish", settings.DATA_FOLDER)
    verify(project.pk)


@pytest.mark.once
def test_the_period_is_set_on_the_command_line_and_an_age_needs_its_unit(environment):
    assert run([*HANDRAIL, "project", "add", "support", "--keep-days", "30"], environment).returncode == 0
    assert Project.objects.get().keep_days == 30
    assert (
        "keep-days\tforever" in run([*HANDRAIL, "project", "set", "support", "--keep-days=forever"], environment).stdout
    )
    assert "keeps content for ever" in run(PRUNE, environment).stderr
    for age in ("90", "6m"):
        assert "give a whole number and a unit" in run([*PRUNE, f"--older-than={age}"], environment).stderr
