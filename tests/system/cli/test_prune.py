import subprocess

import pytest
from django.db import connection

from decisions.audit.verify import verify
from handoffs import clock
from handoffs.models import Project, Task
from handrail.connect.models import Refusal
from handrail.traces.models import Span, TraceCheck
from tests.app.audit.test_erasing import send_trace, tables_holding
from tests.app.retention.ageing import tell_whole_story
from tests.app.search.results import indexed_words
from tests.support.clients import ok
from tests.support.files import attached, upload
from tests.support.programs import eventually
from tests.support.remains import in_data_folder
from tests.support.servers import HANDRAIL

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
