"""`handrail backup` and `handrail restore`, as real processes."""

import io
import json
import random
import stat
import subprocess
import sys
import threading
import uuid
from contextlib import contextmanager
from pathlib import Path

import pytest
from allauth.mfa.models import Authenticator
from django.apps import apps
from django.conf import settings
from django.contrib.auth.hashers import PBKDF2PasswordHasher
from django.db import connection

from handrail.backups import archive
from tests.app.audit.story import tell_story
from tests.support.backups import FIRST, contents, empty_installation, taken
from tests.support.clients import member
from tests.support.files import TEN_MB, attached, upload
from tests.support.servers import HANDRAIL

PASSWORD = "a long enough password"


def handrail(env, *arguments, status=0, **options):
    done = subprocess.run([*HANDRAIL, *map(str, arguments)], env=env, capture_output=True, **options)
    assert done.returncode == status, done.stderr.decode()
    assert b"Traceback" not in done.stderr
    return (done.stdout + done.stderr).decode()


def use(env, again, **given):
    """What `tests/system/backups/using.py` finds in that installation. It first backs it up to `again`."""
    command = [sys.executable, "-m", "tests.system.backups.using", str(again), json.dumps(given)]
    done = subprocess.run(command, env=env, capture_output=True, text=True, cwd=Path(__file__).parents[3])
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


@contextmanager
def load_from(agent):
    stop, failures = threading.Event(), []

    def write():
        try:
            while not stop.wait(0.02):
                agent.hand_off(to="editor", task_ref=uuid.uuid4().hex)
        except Exception as error:
            failures.append(error)
        finally:
            connection.close()

    thread = threading.Thread(target=write)
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join()
    assert failures == []


def test_a_backup_taken_under_load_restores_into_both_databases(environment, project, agent, admin, tmp_path):
    """On PostgreSQL it goes on from there to SQLite, and from SQLite to PostgreSQL."""
    tell_story(agent, admin, "lungfish")  # a server may index it, and the erasure tests scan for the usual word
    agent.act(task_ref="SUP-3", arguments={"z": 2**70, "a": 1e16, "text": "tab\t\\N \\. \r\n \u2028 😀"})
    file = upload(agent, random.Random(1).randbytes(TEN_MB))
    agent.hand_off(task_ref="SUP-FILE", kind="note", artifacts=attached(file))
    admin.person.password = PBKDF2PasswordHasher().encode(PASSWORD, "salt" * 6, iterations=1)
    admin.person.save()
    Authenticator.objects.create(user=member(project, "viewer"), type="totp", data={"secret": "A" * 32})
    path = tmp_path / "handrail.backup"
    with load_from(agent):
        handrail(environment, "backup", path)
    assert stat.S_IMODE(path.stat().st_mode) == 0o600
    saved = contents(path.read_bytes())
    assert set(saved) == {model._meta.label_lower for model in apps.get_models(include_auto_created=True)}

    for kind in dict.fromkeys(["sqlite", connection.vendor]):
        with empty_installation(kind, tmp_path / kind) as env:
            handrail(env, "restore", path)
            path = tmp_path / f"{kind}.backup"
            found = use(env, path, key=agent.key, name="admin", password=PASSWORD)

        assert contents(path.read_bytes()) == saved
        seq, head = found["head"]
        assert project.events.get(seq=seq).hash == head
        assert found["tasks"] == sorted(
            project.events.filter(type="task.created", seq__lte=seq).values_list("task__ref", flat=True)
        )
        assert len(found["tasks"]) > 3
        assert set(found["reviews"]) == {str(review.pk) for review in project.reviews.filter(seq__lte=seq)}
        assert (found["signed_in"], found["new_handoff"], found["secret_key"]) == (True, 201, settings.SECRET_KEY)


def test_the_first_format_replaces_what_is_there_only_when_told_to(environment, project, agent, tmp_path):
    agent.hand_off()
    here = taken()
    with empty_installation(connection.vendor, tmp_path / "data") as env:
        handrail(env, "restore", "-", input=here)
        assert "already has projects or people" in handrail(env, "restore", FIRST, status=1)
        assert "cut short" in handrail(env, "restore", "-", "--overwrite", input=FIRST.read_bytes()[:-30], status=1)
        handrail(env, "backup", tmp_path / "after")
        assert contents((tmp_path / "after").read_bytes()) == contents(here)
        assert archive.Reader(io.BytesIO((tmp_path / "after").read_bytes())).header.secret_key == settings.SECRET_KEY

        assert "Restored 1 project, 3 tasks" in handrail(env, "restore", FIRST, "--overwrite")

        found = use(env, tmp_path / "again", key="hr_" + "0" * 64, name="admin", password=PASSWORD)
    assert (found["tasks"], found["signed_in"], found["new_handoff"]) == (["SUP-1", "SUP-2", "SUP-3"], True, 201)
    assert found["head"] == [103, "059bfdf6f2230eff2836545da43e544a8e751e667a40ce86cafbf9c7814da858"]
    assert not [path.name for path in (tmp_path / "data").iterdir() if path.name.startswith((".handrail", "restoring"))]


@pytest.mark.once
def test_it_writes_over_nothing_but_a_backup(environment, tmp_path):
    (tmp_path / "notes").write_text("Mine")

    assert "left alone" in handrail(environment, "backup", tmp_path / "notes", status=1)
    assert (tmp_path / "notes").read_text() == "Mine"
