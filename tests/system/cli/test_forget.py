import os
import pty
import subprocess
import zipfile

import pytest

from handoffs.models import Task
from tests.support.clients import ok
from tests.support.servers import HANDRAIL
from tests.system.server.test_killed_forgetting import erased, note


@pytest.mark.once
def test_the_command_shows_exports_and_asks(environment, project, agent, admin, tmp_path):
    for ref in ("SUP-1", "SUP-2", "SUP-3"):
        note(agent, ref, "Zoë Quokkason rang \x1b[2J")
    ok(admin.post("/tasks/SUP-3/hold", {"reason": "A dispute"}))
    (tmp_path / "terms.txt").write_bytes("\r\nzoë quokkason\r\n".encode("utf-16"))

    def forget(*arguments, stdin=subprocess.DEVNULL):
        command = [*HANDRAIL, "forget", "--from", "terms.txt", *arguments]
        return subprocess.run(command, env=environment, cwd=tmp_path, stdin=stdin, capture_output=True, text=True)

    listed = forget("--keep", "sup-2", "--export", "data.zip")
    assert "support: found 3 tasks." in listed.stdout
    assert "[[Zoë Quokkason]] rang [U+001B][2J" in listed.stdout
    assert "add --yes" in listed.stderr
    assert len([name for name in zipfile.ZipFile(tmp_path / "data.zip").namelist() if "task" in name]) == 2
    assert "--keep SUP-22 names nothing" in forget("--keep", "SUP-22", "--yes").stderr
    assert erased() == 0

    keyboard, terminal = pty.openpty()
    os.write(keyboard, b"erase\n")
    done = forget("--keep", "SUP-2", stdin=terminal)
    os.close(keyboard), os.close(terminal)

    assert "Task SUP-3. An admin has put it on hold: A dispute" in done.stdout.partition("NOT erased")[2]
    assert (done.returncode, Task.objects.exclude(erased_at=None).get().ref) == (1, "SUP-1")
