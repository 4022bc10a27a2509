import random
import sqlite3
import threading
from contextlib import closing
from importlib import import_module

import pytest
from django.apps import apps
from django.db import connection, transaction

from decisions.audit.verify import verify
from handoffs import clock
from handoffs.errors import Conflict
from handrail.audit import scrubbing
from handrail.audit.scrubbing import scrub
from handrail.connect.models import Refusal
from handrail.search import index, indexer
from tests.app.search.results import found, note
from tests.support.clients import ok
from tests.support.remains import in_data_folder

pytestmark = pytest.mark.django_db(transaction=True)
on_sqlite = pytest.mark.skipif(connection.vendor != "sqlite", reason="PostgreSQL keeps nothing in the data folder")


def run(statement):
    with connection.cursor() as cursor:
        cursor.execute(statement)
        return cursor.fetchall()


def another_connection():
    return closing(sqlite3.connect(connection.settings_dict["NAME"], isolation_level=None))


def erase_one_of_two(agent, admin):
    agent.hand_off(action="Refund Quokkason " * 400)
    kept = note(agent, "About Echidnason", task_ref="SUP-2")
    indexer.run_due(threading.Event())
    ok(admin.post("/tasks/SUP-1/erase", {"confirm": "SUP-1"}))
    return kept


def refusal(detail):
    return Refusal.objects.create(key_prefix="", door="api", code="bad", detail=detail, count=1, last_at=clock.now())


@on_sqlite
def test_an_erased_task_leaves_the_data_folder_in_the_background(project, agent, admin, monkeypatch):
    monkeypatch.setattr(scrubbing, "_rests_until", 0.0)
    kept = erase_one_of_two(agent, admin)
    assert in_data_folder("okkason|idnason") == {"okkason", "idnason"}

    indexer.run_due(threading.Event())
    scrubbing.run_due(threading.Event())

    assert in_data_folder("okkason|idnason") == {"idnason"}
    assert indexer.unswept_erasures() == []
    assert found(admin, "echidnason") == [kept]
    verify(project.pk)


@on_sqlite
def test_copies_that_sqlite_left_while_moving_rows_are_overwritten():
    chance, rows = random.Random(1), []
    with transaction.atomic():
        for number in range(1500):
            rows.append(refusal(f"w{number}w " * chance.randint(5, 200)))
            grown = chance.choice(rows[-20:])
            grown.detail += "x" * chance.randint(1, 300)
            grown.save()
        for row in rows[::2]:
            row.detail = ""
            row.save()
    kept = {f"w{number}w" for number in range(1, 1500, 2)}
    run("PRAGMA wal_checkpoint(TRUNCATE)")
    assert in_data_folder(r"w\d+w ") > kept, "`secure_delete` and a checkpoint are not enough"

    scrub()
    Refusal.objects.update(count=2)  # This would write back any page that the connection had cached.

    assert in_data_folder(r"w\d+w ") == kept
    assert list(Refusal.objects.order_by("pk").values_list("detail", flat=True)) == [row.detail for row in rows]
    assert run("PRAGMA integrity_check") == [("ok",)]


@on_sqlite
def test_a_long_reader_is_reported_and_the_next_run_finishes(agent, admin):
    with another_connection() as reader:
        reader.execute("BEGIN")
        reader.execute("SELECT count(*) FROM handoffs_event").fetchall()
        erase_one_of_two(agent, admin)

        with pytest.raises(Conflict, match="still in the database's files"):
            scrub(patience=0)
    assert indexer.unswept_erasures()

    scrub()

    assert not in_data_folder("okkason")


@on_sqlite
def test_an_upgrade_clears_what_was_deleted_without_being_overwritten(project):
    row = refusal("Wombatson " * 5000)
    with another_connection() as earlier_release:
        earlier_release.execute("PRAGMA secure_delete=OFF")
        earlier_release.execute(f"DELETE FROM {Refusal._meta.db_table} WHERE id = ?", [row.pk])
    run("PRAGMA wal_checkpoint(TRUNCATE)")
    assert in_data_folder("wombatson")

    with connection.schema_editor(atomic=False) as editor:
        import_module("handrail.migrations.0005_clear_free_space").rewrite(apps, editor)

    assert not in_data_folder("wombatson")


@on_sqlite
def test_sweeps_do_not_pile_up_levels_until_sqlite_calls_the_index_corrupt(agent, admin):
    kept = note(agent, " ".join(f"word{number}" for number in range(1500)))
    indexer.run_due(threading.Event())

    for _ in range(8):
        assert index.sweep(threading.Event())

    [(structure,)] = run("SELECT block FROM handrail_search_words_data WHERE id = 10")
    assert structure[4] <= 4, "the number of levels"
    run("INSERT INTO handrail_search_words (handrail_search_words) VALUES ('integrity-check')")
    assert found(admin, "word1499") == [kept]


@pytest.mark.skipif(connection.vendor != "postgresql", reason="only PostgreSQL keeps old versions of rows")
def test_postgresql_is_vacuumed(agent, admin):
    erase_one_of_two(agent, admin)
    count = "SELECT vacuum_count FROM pg_stat_user_tables WHERE relname = 'handoffs_handoff'"
    [(before,)] = run(count)

    scrub()

    assert run(count) == [(before + 1,)]
    assert indexer.unswept_erasures() == []
