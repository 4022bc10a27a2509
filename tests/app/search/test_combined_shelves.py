"""An installation with many projects keeps a copy of every entry on shelves that they share."""

import random
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connection

from decisions.policy.saving import start_project
from handoffs.actors import COMMAND_LINE
from handoffs.models import Project, Role
from handoffs.projects.management import give_role
from handrail.audit.scrubbing import scrub
from handrail.search import combined, hits, index, indexer, pages, sources
from handrail.search.subjects import HANDOFF, SUBJECTS
from handrail.search.words import read_query
from tests.app.search.results import found, indexed_words, note
from tests.app.search.test_indexer import erase, follow, index_holds
from tests.app.search.test_many_projects import write
from tests.support.clients import agent_of, ok

FEW = 3


@pytest.fixture
def teams(project, monkeypatch):
    """With `project`, these are more than a few."""
    monkeypatch.setattr(combined, "FEW_PROJECTS", FEW)
    return add_teams(FEW + 2)


def add_teams(count):
    return [start_project(f"team-{number}", by=COMMAND_LINE) for number in range(count)]


def search(words, projects, most=21):
    fresh = list(Project.objects.filter(pk__in=[each.pk for each in projects]).order_by("pk"))
    return hits.hits_for(read_query(words), fresh, [*SUBJECTS.values()], most)


def on_own_shelves(words, projects, most=21):
    with pytest.MonkeyPatch.context() as patched:
        patched.setattr(combined, "FEW_PROJECTS", 1000)
        return search(words, projects, most)


@pytest.fixture
def read(monkeypatch):
    """The ids of the projects whose own shelves have been searched."""
    ids, search = set(), sources.search

    def noting(query, wanted, most):
        ids.update(project.id for projects in wanted.values() for project in projects)
        return search(query, wanted, most)

    monkeypatch.setattr(sources, "search", noting)
    return ids


def copies():
    first, last = index.ids_of(combined.PROJECT_ID)
    with connection.cursor() as cursor:
        cursor.execute("SELECT count(*) FROM handrail_search_words WHERE rowid BETWEEN %s AND %s", [first, last])
        [count] = cursor.fetchone()
        cursor.execute("SELECT count(*) FROM handrail_search_copies")
        assert cursor.fetchone()[0] == count
        return count


def test_the_combined_shelves_give_what_each_projects_own_give(teams, monkeypatch, read):
    monkeypatch.setattr(index, "_SHELF_BITS", 5)  # so that there are several shelves
    monkeypatch.setattr(index, "_READ_AT_ONCE", 4)
    monkeypatch.setattr(indexer, "_WRITE_AT", 500)
    pick = random.Random(1)
    for _ in range(2):  # The first entries get their copies later, and the others get them at once.
        for team in pick.choices(teams, k=30):
            write(team, pick.choice(["A late refund", "An early refund", "A late invoice", "A lease, 8y0z"]))
        follow()
    asked = [
        (words, some, most)
        for words in ("refu", "late refund", "lease 8y0z", "nowhere")
        for some in (teams, teams[1:])
        for most in (1, 4, 21, 200)
    ]

    together = [search(*each) for each in asked]

    assert (read, copies()) == (set(), 2 * 60)
    assert together == [on_own_shelves(*each) for each in asked]
    assert [len(each) for each in together[:3]] == [1, 4, 21]


def test_every_kind_is_found_there_as_it_changes(teams, agent, admin, read):
    for team in teams:
        give_role(team, admin.person, Role.VIEWER, by=COMMAND_LINE)
    follow()
    handoff, decision = agent.hand_off(goal="Pay the carrier"), agent.propose("The carrier goes by rail")
    elsewhere = note(agent_of(teams[0]), "Call the carrier")
    question = ok(agent.post("/tasks/SUP-1/questions", {"question": "Which carrier?"}))
    seq = ok(admin.post("/tasks/SUP-1/comments", {"text": "The carrier is on strike"}))["seq"]
    ok(agent.put("/memory/rates/se", {"value": {"carrier": "Ferry"}}))
    newer = [f"SUP-1?event={seq}#event-{seq}", question["id"], elsewhere, decision["ref"], handoff["id"]]
    assert found(admin, "carrier") == ["se", *newer, "SUP-1"]

    ok(agent.put("/memory/rates/se", {"value": "By lorry"}))
    ok(admin.patch("/tasks/SUP-1", {"goal": "Cancel the lease"}))

    assert [found(admin, word) for word in ("carrier", "lorry", "lease")] == [newer, ["se"], ["SUP-1"]]
    assert "ferry" not in indexed_words()
    assert read == set()


def test_other_projects_matches_are_never_shown_and_never_hide_ones_own(project, teams, agent, viewer, read):
    for team in teams[1:]:
        give_role(team, viewer.person, Role.VIEWER, by=COMMAND_LINE)
    ours = note(agent, "A walrus")
    write(teams[0], "Another walrus")
    follow()
    assert (found(viewer, "walrus"), read) == ([ours], set())

    for _ in range(hits._TRIES[-1]):
        write(teams[0], "Another walrus")
    follow()

    [hit] = search("walrus", [project, *teams[1:]], most=1)
    assert (hit.project, hit.subject) == (project, HANDOFF)
    assert read == {each.id for each in (project, *teams[1:])}


def test_a_person_whose_projects_have_little_of_the_work_searches_only_those(teams, monkeypatch, read):
    monkeypatch.setattr(index, "_SHELF_BITS", 3)
    for team in (*teams, *teams[:1] * 40):
        write(team, "A refund")
    follow()

    assert len(search("refund", teams[1:])) == 2 * len(teams[1:])
    assert read == {team.id for team in teams[1:]}


def test_copies_begin_when_there_are_many_projects_and_a_search_then_takes_as_many_lookups_as_for_one(
    project, monkeypatch
):
    teams = [project, *add_teams(combined.FEW_PROJECTS - 1)]
    for team in teams:
        write(team, "A refund")
    follow()
    assert copies() == 0

    teams.append(start_project("one-more", by=COMMAND_LINE))
    follow()
    looked_at, find_on_each = [], index.find_on_each
    monkeypatch.setattr(
        index, "find_on_each", lambda terms, on, most: looked_at.extend(on) or find_on_each(terms, on, most)
    )

    assert [len(search(word, teams, 100)) for word in ("refund", "nowhere")] == [2 * combined.FEW_PROJECTS, 0]
    assert len(set(looked_at)) <= 4  # for tasks and handoffs, whose ids may reach into a second shelf


def test_a_project_is_searched_whole_while_its_copies_are_being_made(project, teams, read):
    for team in (project, *teams, project, project):
        write(team, "A refund")
    indexer.reach_heads(threading.Event())
    for team in teams:
        combined.copy_older(team.id, 10_000)
    assert combined.copy_older(project.id, 1) == 1
    write(project, "A later refund")
    indexer.reach_heads(threading.Event())

    partway = search("refund", [project, *teams])

    assert (len(partway), read) == (2 * (len(teams) + 4), {project.id})
    follow()
    read.clear()
    assert (search("refund", [project, *teams]), read) == (partway, set())


def test_erased_words_leave_the_copies_too(transactional_db, project, teams, agent, admin, monkeypatch):
    for team in teams:
        give_role(team, admin.person, Role.VIEWER, by=COMMAND_LINE)
    agent.hand_off(action="Refund quokka", goal="Help wombat")
    agent.propose("Trust platypus", task_ref="SUP-1")
    ok(admin.post("/tasks/SUP-1/comments", {"text": "Or potoroo"}))
    ok(agent.put("/memory/pets/one", {"value": "numbat"}))
    kept = note(agent, "About echidna", task_ref="SUP-2")
    follow()
    words = ("quokka", "wombat", "platypus", "potoroo", "numbat")
    assert all(indexed_words().count(word) >= 2 and index_holds(word) for word in words)

    erase(project, admin)
    ok(agent.request("DELETE", "/memory/pets/one"))
    monkeypatch.setattr(pages, "_CATCH_UP", 0)
    assert [found(admin, word) for word in words] == [[]] * len(words), "not even while the index lags"
    scrub()

    assert not any(word in indexed_words() or index_holds(word) for word in words)
    assert found(admin, "echidna") == [kept]


def test_a_slow_copy_cannot_put_erased_words_back(transactional_db, project, agent, admin, monkeypatch):
    note(agent, "About quokka")
    follow()
    erase(project, admin)
    put, indexing = combined._put, []

    def index_the_erasure():
        try:
            indexer.reach_heads(threading.Event())
        finally:
            connection.close()

    def overtaken(*arguments):
        if not indexing:
            indexing.append(thread.submit(index_the_erasure))
            threading.Event().wait(0.5)  # If the lock did not hold the indexer back, it would finish in this time.
        return put(*arguments)

    monkeypatch.setattr(combined, "_put", overtaken)
    with ThreadPoolExecutor(1) as thread:
        assert combined.copy_older(project.id, 10_000) == 2
        indexing[0].result()

    assert "quokka" not in indexed_words()
    assert copies() == 2


def test_the_copies_of_another_history_are_made_again(project, teams, agent):
    note(agent, "About quokka")
    write(teams[0], "About wombat")
    follow()
    project.handoffs.update(document={"kind": "note", "summary": "About wombat"})
    with connection.cursor() as cursor:
        cursor.execute("UPDATE handrail_search_progress SET hash = 'of another log' WHERE project = %s", [project.id])
    follow()
    assert "quokka" not in indexed_words()

    follow()
    assert combined.unfinished() == []
    assert [hit.project for hit in search("wombat", [project, *teams])] == [teams[0], teams[0], project]
