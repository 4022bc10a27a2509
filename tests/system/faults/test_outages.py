"""A full disk, a locked database and one that is down: a 503 that says so, and service again with no help."""

import json
import random
import shutil
import sqlite3
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager

import psycopg
import pytest
from django.conf import settings
from django.db import connection

from decisions.audit.verify import verify
from handrail.web.errors.database import limit_lock_waits
from tests.app.traces import spans
from tests.support import programs
from tests.support.clients import Api, Browser, ok, refused
from tests.support.mcp_apps import App, model_with
from tests.support.programs import eventually
from tests.support.servers import HANDRAIL, Server, clean_environment
from tests.system.faults import disks
from tests.system.faults.form import LONG, SEED

on_sqlite = pytest.mark.skipif(connection.vendor != "sqlite", reason="It is about SQLite.")
on_postgresql = pytest.mark.skipif(connection.vendor == "sqlite", reason="It is about PostgreSQL.")
WORDS = {"disk_full": "disk is full", "disk_error": "may be full", "locked": "locked", "unreachable": "be reached"}
# It does not compress, so each handoff that holds it needs new pages.
BULK = random.Random(SEED).randbytes(10_000).hex(" ", 4)


def unavailable(response, cause):
    problem = refused(response, 503, "database_unavailable")
    assert problem["cause"] == cause
    says(response, cause)


def says(response, cause):
    assert (response.status_code, WORDS[cause] in response.text) == (503, True), response.text
    assert int(response.headers["Retry-After"]) > 0


def traces(agent):
    return spans.post(agent, json.dumps(spans.document(spans.Trace().transfer("triage", "billing").as_exported())))


def write(agent, n):
    return agent.try_hand_off(task_ref=f"F-{n}", summary=BULK, key=f"f-{n}")


def write_until_refused(agent, cause):
    """Returns how many were acknowledged. Reading goes on, and shows no trace of the one that was refused."""
    count, response = next((n, sent) for n in range(200) if (sent := write(agent, n)).status_code != 201)
    unavailable(response, cause)
    holds(agent, count)
    return count


def holds(agent, count):
    refs = [f"F-{n}" for n in range(count)]
    assert [task["ref"] for task in agent.items("/tasks")] == refs
    for path in ("/handoffs", "/reviews"):
        assert [item["task_ref"] for item in agent.items(path)] == refs


def recovers(agent, count):
    ok(write(agent, count), 201)
    holds(agent, count + 1)


def handrail(environment, *arguments):
    return subprocess.run([*HANDRAIL, *arguments], env=environment, check=True, capture_output=True, text=True).stdout


@on_sqlite
@pytest.mark.parametrize("mount", [True, False] if LONG else [True])
def test_a_full_disk_under_sqlite(environment, project, agent, reviewer, tmp_path, mount):
    with ExitStack() as stack:
        disk = stack.enter_context(disks.small_disk(16)) if mount else None
        folder, cause = (disk, "disk_full") if disk else (tmp_path, "disk_error")
        token = App().sign_in(reviewer)["access_token"]
        # Without the free pages that earlier tests have left, which may not fit.
        connection.connection.execute("VACUUM INTO ?", [str(folder / "handrail.sqlite3")])
        shutil.copy(settings.DATA_FOLDER / "secret-key", folder)
        environment = environment | {"HANDRAIL_DATA": str(folder)}
        server = stack.enter_context(Server(environment))
        agent.url = reviewer.url = reviewer.browser.url = server.url
        holds(agent, 0)
        room = (folder / "handrail.sqlite3-wal").stat().st_size + 900_000

        with disks.filled(folder, but=900_000) if disk else disks.files_limited(server.process, room):
            count = write_until_refused(agent, cause)
            assert count > 0
            # What room is left goes to the smallest writes.
            assert any(agent.put("/memory/a/b", {"value": n}).status_code == 503 for n in range(50))
            says(traces(agent), cause)
            # This key has not been used yet. Noting its use is a write, for which no room at all is left.
            with disks.files_limited(server.process, 100_000):
                card = reviewer.cards()[0]
                # Nor has this OAuth token.
                with model_with(token, server.url) as model:
                    assert "F-0" in str(model("get_briefing", task_ref="F-0"))
            form = {"verdict": "approve", "digest": card["digest"]}
            says(reviewer.browser.post(f"/reviews/{card['id']}/verdict", **form), cause)
            assert "F-0" in reviewer.browser.read("/")

        recovers(agent, count)
        assert reviewer.approve(card)["state"] == "settled"
        assert "intact" in handrail(environment, "verify")
        assert "Traceback" not in server.output


@on_postgresql
@pytest.mark.skipif(not LONG, reason="It sets up a PostgreSQL of its own, so only the long form runs it.")
@pytest.mark.django_db
def test_a_full_disk_and_then_a_crash_under_postgresql(tmp_path):
    with disks.small_disk(48) as disk, programs.PostgreSQL(programs.need("postgresql")) as cluster:
        if not disk:
            pytest.skip("Mounting a tmpfs is not allowed here.")
        (disk / "tables").mkdir()
        if programs.IS_ROOT:
            shutil.chown(disk / "tables", "nobody")
        with psycopg.connect(cluster.url, autocommit=True) as owner:
            owner.execute(f"CREATE TABLESPACE small LOCATION '{disk}/tables'")
            owner.execute("CREATE DATABASE small TABLESPACE small")
        url = cluster.url.removesuffix("postgres") + "small"
        environment = clean_environment(HANDRAIL_DATA=str(tmp_path), HANDRAIL_DATABASE_URL=url)
        handrail(environment, "project", "add", "support")
        key = handrail(environment, "key", "add", "--project", "support").strip()
        with Server(environment) as server:
            agent = Api(key, server.url)
            with disks.filled(disk, but=900_000):
                count = write_until_refused(agent, "disk_full")
                assert count > 0
            recovers(agent, count)

            cluster.stop("immediate")
            unavailable(write(agent, count + 1), "unreachable")
            says(traces(agent), "unreachable")
            says(Browser(url=server.url).get("/healthz"), "unreachable")
            cluster.start()
            recovers(agent, count + 1)
            assert "intact" in handrail(environment, "verify")
            assert "Traceback" not in server.output


@contextmanager
def locked(environment, table):
    """By another program, which has begun a write and does not end it."""
    if connection.vendor == "sqlite":
        with closing(sqlite3.connect(connection.settings_dict["NAME"])) as other:
            other.execute("BEGIN IMMEDIATE")
            yield other
    else:
        with psycopg.connect(environment["HANDRAIL_DATABASE_URL"]) as other:
            other.execute(f"LOCK TABLE {table} IN EXCLUSIVE MODE")
            yield other


@on_postgresql
def test_postgresql_waits_for_a_lock_only_so_long(environment, agent):
    with connection.cursor() as cursor:
        for operators, in_force in (("0", "5s"), ("50ms", "50ms")):
            cursor.execute("SELECT set_config('lock_timeout', %s, false)", [operators])
            limit_lock_waits(connection)
            cursor.execute("SHOW lock_timeout")
            assert cursor.fetchone() == (in_force,)
    with closing(connection), locked(environment, "handoffs_event"):
        unavailable(write(agent, 0), "locked")
        holds(agent, 0)
    recovers(agent, 0)


@pytest.mark.skipif(connection.vendor != "sqlite" and not LONG, reason="Only the long form waits out the limit.")
def test_a_locked_database(server, environment, project, agent):
    ok(write(agent, 0))
    # On PostgreSQL this stops a write at its last step.
    with locked(environment, "handoffs_event"):
        unavailable(write(agent, 1), "locked")
        holds(agent, 1)
        if LONG:
            with ThreadPoolExecutor(12) as pool:
                responses = list(pool.map(lambda n: write(agent, n), range(1, 13)))
            # Only a few writes get a thread. The others give up in the queue behind them.
            queued = [response for response in responses if response.json().get("code") == "busy"]
            assert len(queued) < len(responses)
            for response in responses:
                if response in queued:
                    assert refused(response, 503, "busy")["retry_after"] == int(response.headers["Retry-After"])
                else:
                    unavailable(response, "locked")

    recovers(agent, 1)
    verify(project.pk)


@on_postgresql
def test_a_database_that_goes_down_in_the_middle_of_a_write(server, environment, project, agent):
    ok(write(agent, 0))
    ours = "FROM pg_stat_activity WHERE datname = current_database() AND pid <> pg_backend_pid()"

    def end_the_waiting_write():
        with connection.cursor() as cursor:
            cursor.execute(f"SELECT pg_terminate_backend(pid) {ours} AND wait_event = 'relation'")
            return cursor.fetchall()

    with ThreadPoolExecutor(1) as pool, locked(environment, "handoffs_event"):
        answer = pool.submit(write, agent, 1)
        eventually(end_the_waiting_write)
        unavailable(answer.result(), "unreachable")

    holds(agent, 1)
    recovers(agent, 1)
    verify(project.pk)
