import threading

from django.core.management import call_command
from django.db import connection

from handoffs.models import Project
from handrail.audit.erasure import erase_task
from handrail.audit.scrubbing import scrub
from handrail.search import indexer, pages
from tests.app.search.results import found, indexed_words, note, page_for
from tests.support.clients import ok


def follow():
    indexer.run_due(threading.Event())


def erase(project, admin):
    erase_task(project.tasks.get(ref="SUP-1"), confirm="SUP-1", by=admin.person.as_actor())


def index_holds(word):
    """Whether the index's own pages have it, whatever the entries say."""
    with connection.cursor() as cursor:
        if connection.vendor == "sqlite":
            cursor.execute("SELECT block FROM handrail_search_words_data")
        else:
            cursor.execute("CHECKPOINT")
            cursor.execute("SELECT pg_read_binary_file(pg_relation_filepath('handrail_search_gin'))")
        # FTS5 leaves out what a token shares with the one before it.
        return any(word[1:].encode() in bytes(block) for (block,) in cursor.fetchall())


def test_a_backlog_is_said_and_left_to_the_background(agent, viewer, monkeypatch):
    monkeypatch.setattr(pages, "_CATCH_UP", 2)
    monkeypatch.setattr(indexer, "BATCH", 2)
    ids = [note(agent, f"Parcel {n}") for n in range(5)]
    assert "still being indexed" in page_for(viewer, "parcel")
    follow()
    assert "still being indexed" not in page_for(viewer, "parcel")
    assert found(viewer, "parcel") == ids[::-1]


def test_a_removed_secret_is_never_indexed(agent, viewer):
    secret = "aB3dE6gH9jK2mN5pQ8sT1vW4yZ7cF0hL3nR6"
    handoff = note(agent, f"Deployed with ghp_{secret}")
    assert found(viewer, "deployed") == [handoff]
    assert secret.lower() not in indexed_words()


def test_erased_words_leave_the_index(transactional_db, project, agent, admin, monkeypatch):
    admin.reject(agent.hand_off(action="Refund quokka", goal="Help wombat"), "Ask numbat")
    agent.propose("Trust platypus", task_ref="SUP-1")
    admin.verdict(ok(agent.post("/tasks/SUP-1/questions", {"question": "Is it bilby?"})), "answer", answer="A dingo")
    ok(admin.post("/tasks/SUP-1/comments", {"text": "Or potoroo"}))
    kept = note(agent, "About echidna", task_ref="SUP-2")
    words = ("quokka", "wombat", "numbat", "platypus", "bilby", "dingo", "potoroo")
    assert all(found(admin, word) and index_holds(word) for word in words)

    erase(project, admin)
    monkeypatch.setattr(pages, "_CATCH_UP", 0)
    assert [found(admin, word) for word in words] == [[]] * len(words), "not even while the index lags"
    scrub()
    assert not any(word in indexed_words() or index_holds(word) for word in words)
    assert found(admin, "echidna") == [kept]


def test_a_slow_indexer_cannot_put_erased_words_back(project, agent, admin, monkeypatch):
    note(agent, "About quokka")
    read = indexer._entries

    def overtaken(*arguments):
        entries = list(read(*arguments))
        monkeypatch.setattr(indexer, "_entries", read)
        erase(project, admin)
        assert indexer.catch_up(Project.objects.all(), most=100) == []
        return entries

    monkeypatch.setattr(indexer, "_entries", overtaken)
    assert found(admin, "quokka") == []
    assert "scribe" in indexed_words()
    assert "quokka" not in indexed_words()


def test_an_index_of_another_history_is_made_again(project, agent, viewer):
    handoff = note(agent, "About quokka")
    follow()
    project.handoffs.update(document={"kind": "note", "summary": "About wombat"})
    with connection.cursor() as cursor:
        cursor.execute("UPDATE handrail_search_progress SET hash = 'of another log'")
    assert found(viewer, "wombat") == [handoff]
    assert "quokka" not in indexed_words()


def test_an_upgrade_indexes_what_was_there_before(transactional_db, agent, admin):
    agent.hand_off(action="Refund €1,200.50")
    ok(admin.post("/tasks/SUP-1/comments", {"text": "Ask quokka"}))
    call_command("migrate", "search", "0001", verbosity=0)
    with connection.cursor() as cursor:
        # An index in the first format, which is up to date and so would never be read again.
        cursor.execute("INSERT INTO handrail_search_progress SELECT id, last_seq, last_hash, 0 FROM handoffs_project")
    call_command("migrate", "search", verbosity=0)
    assert [len(found(admin, word)) for word in ("1200", "quokka")] == [1, 1]
