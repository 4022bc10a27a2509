import os
import signal
import subprocess
import time

from django.conf import settings

from decisions.audit.verify import verify
from decisions.intake.importing import import_handoffs
from handoffs.actors import COMMAND_LINE
from handoffs.document import Document
from handoffs.models import Task
from handoffs.projects.management import change_settings
from tests.app.audit.test_erasing import tables_holding
from tests.support.clients import later
from tests.support.remains import in_data_folder
from tests.support.servers import Server
from tests.system.cli.test_prune import PRUNE, run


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
