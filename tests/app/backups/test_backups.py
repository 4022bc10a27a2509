import gzip
import io
import json
import os
import stat
import subprocess
import sys
import threading
import uuid
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from allauth.mfa.models import Authenticator
from django.apps import apps
from django.conf import settings
from django.contrib.auth.hashers import PBKDF2PasswordHasher
from django.db import connection

from handoffs.errors import Unreadable
from handoffs.models import Handoff
from handrail.backups import archive, tables
from handrail.backups.files import replacing
from handrail.backups.restoring import restore
from handrail.backups.saving import back_up
from tests.app.audit.story import tell_story
from tests.support.clients import member
from tests.support.servers import HANDRAIL, clean_environment

# Never remake it: it stands for the backups that people have. It lacks two migrations that existed when it was made.
FIRST = Path(__file__).with_name("first-format.backup")
PASSWORD = "a long enough password"


def handrail(env, *arguments, status=0, **options):
    done = subprocess.run([*HANDRAIL, *map(str, arguments)], env=env, capture_output=True, **options)
    assert done.returncode == status, done.stderr.decode()
    assert b"Traceback" not in done.stderr
    return (done.stdout + done.stderr).decode()


def contents(data):
    reader = archive.Reader(io.BytesIO(data))
    return {table.model: sorted(map(json.dumps, rows)) for table, rows in reader.tables()}


def taken():
    file = io.BytesIO()
    back_up(file)
    return file.getvalue()


def rewritten(data, old, new):
    text = gzip.decompress(data)
    assert old in text
    return gzip.compress(text.replace(old, new, 1))


@contextmanager
def empty_installation(kind, folder):
    if kind == "sqlite":
        yield clean_environment(HANDRAIL_DATA=str(folder))
        return
    name = f"restored_{uuid.uuid4().hex}"
    with connection.cursor() as cursor:
        cursor.execute(f"CREATE DATABASE {name}")
        try:
            url = urlsplit(os.environ["HANDRAIL_DATABASE_URL"])._replace(path=name).geturl()
            yield clean_environment(HANDRAIL_DATA=str(folder), HANDRAIL_DATABASE_URL=url)
        finally:
            cursor.execute(f"DROP DATABASE {name} WITH (FORCE)")


def use(env, again, **given):
    """What `tests/app/backups/using.py` finds in that installation. It first backs it up to `again`."""
    command = [sys.executable, "-m", "tests.app.backups.using", str(again), json.dumps(given)]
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


def test_a_write_in_the_middle_is_neither_held_up_nor_half_in_it(transactional_db, agent, monkeypatch):
    agent.hand_off()
    before, read_rows = contents(taken()), tables.read_rows

    def write():
        agent.hand_off(to="editor", task_ref=uuid.uuid4().hex)
        connection.close()

    def read_after_a_write(model):
        if model._meta.model_name in ("task", "handoff", "event"):
            thread = threading.Thread(target=write)
            thread.start()
            thread.join()
        return read_rows(model)

    monkeypatch.setattr(tables, "read_rows", read_after_a_write)

    assert contents(taken()) == before
    assert Handoff.objects.count() == 4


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


BAD = {
    "empty": (lambda data: b"", "not a Handrail backup"),
    "text": (lambda data: b"SQLite format 3\0", "not a Handrail backup"),
    "another gzip": (lambda data: gzip.compress(b'{"kind": "note"}\n' * 9), "not a Handrail backup"),
    "unpacked": (gzip.decompress, "still compressed"),
    "cut early": (lambda data: data[:20], "cut short"),
    "cut in the middle": (lambda data: data[: len(data) // 2], "cut short"),
    "cut in its checksum": (lambda data: data[:-3], "cut short"),
    "cut before packing": (lambda data: gzip.compress(gzip.decompress(data).rpartition(b'{"end"')[0]), "cut short"),
    "wrong checksum": (lambda data: data[:-8] + bytes(4) + data[-4:], "damaged"),
    "a row more": (lambda data: rewritten(data, b'{"end"', b'[]\n{"end"'), "does not hold the rows"),
    "two in one": (lambda data: data + data, "does not hold the rows"),
    "newer format": (lambda data: rewritten(data, b'"version":1', b'"version":2'), "newer Handrail.*format, 2"),
}


@pytest.mark.parametrize(("spoil", "cause"), BAD.values(), ids=BAD)
def test_a_bad_file_is_refused_with_its_cause(spoil, cause):
    with pytest.raises(Unreadable, match=cause):
        contents(spoil(FIRST.read_bytes()))


def test_a_backup_with_a_migration_from_the_future_is_refused():
    newer = rewritten(FIRST.read_bytes(), b'"migrations":[', b'"migrations":[["handoffs","9999_later"],')

    with pytest.raises(Unreadable, match=r"newer Handrail.*handoffs\.9999_later"):
        restore(archive.Reader(io.BytesIO(newer)))


def test_a_failed_backup_leaves_the_earlier_one(tmp_path):
    path = tmp_path / "handrail.backup"
    path.write_bytes(b"earlier")

    def fail():
        with replacing(path) as file:
            file.write(b"half")
            raise OSError

    with pytest.raises(OSError):  # noqa: PT011
        fail()

    assert [(each, each.read_bytes()) for each in tmp_path.iterdir()] == [(path, b"earlier")]


@pytest.mark.once
def test_it_writes_over_nothing_but_a_backup(environment, tmp_path):
    (tmp_path / "notes").write_text("Mine")

    assert "left alone" in handrail(environment, "backup", tmp_path / "notes", status=1)
    assert (tmp_path / "notes").read_text() == "Mine"
