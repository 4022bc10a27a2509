import random
import threading
from itertools import count

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from decisions.intake.observation import observe_traced
from decisions.policy.saving import start_project
from handoffs.actors import COMMAND_LINE
from handoffs.document import Document
from handoffs.models import Project, Task
from handoffs.projects.management import change_settings
from handrail.search import hits, index, indexer, sources
from handrail.search.subjects import SUBJECTS
from handrail.search.words import read_query

_refs = (f"T-{number}" for number in count())


def write(project, summary):
    seen = Document(task_ref=(ref := next(_refs)), sender="a", to="b", goal=summary, summary=summary)
    observe_traced(project, seen, by=COMMAND_LINE, origin=ref)


def search(words, most):
    indexer.run_due(threading.Event())
    return hits.hits_for(read_query(words), list(Project.objects.order_by("pk")), [*SUBJECTS.values()], most)


@pytest.fixture
def projects(db):
    return [start_project(f"team-{number}", by=COMMAND_LINE) for number in range(15)]


def test_reading_in_rounds_finds_what_reading_every_project_finds(projects, monkeypatch):
    monkeypatch.setattr(index, "_SHELF_BITS", 3)  # so that each project has several shelves
    pick = random.Random(1)
    for project in (*projects, *pick.choices(projects, k=60), *projects[:1] * 10):
        write(project, pick.choice(["A late refund", "An early refund", "A late invoice", "A refund", "A lease"]))
    indexer.run_due(threading.Event())
    Task.objects.filter(project=projects[0]).update(pruned_seq=10_000)  # The index still has its handoffs.
    asked = [(words, most) for words in ("refu", "late refund", "lease", "nowhere") for most in (1, 4, 21, 200)]
    in_rounds = [search(*each) for each in asked]

    monkeypatch.setattr(sources, "_FEW_SOURCES", 1000)
    assert in_rounds == [search(*each) for each in asked]
    assert [len(found) for found in in_rounds[:3]] == [1, 4, 21]


def test_projects_with_only_older_work_are_not_searched(projects, monkeypatch):
    for project in (*projects, *projects[:2] * 2):
        write(project, "A late refund")
    for project in projects[::-1]:  # An event that is about no task must not make a project's work look new.
        change_settings(project, stalled_minutes=7, by=COMMAND_LINE)
    searched, find_on_each = [], index.find_on_each
    monkeypatch.setattr(
        index, "find_on_each", lambda terms, on, most: searched.extend(on) or find_on_each(terms, on, most)
    )

    assert [hit.project for hit in search("refund", 4)] == [projects[1], projects[1], projects[0], projects[0]]
    assert len(searched) < len(projects)


def test_new_work_in_a_project_that_was_skipped_is_found_by_the_next_search(projects):
    for project in (*projects, *projects[:2] * 2):
        write(project, "A late refund")
    assert search("refund", 1)[0].project == projects[1]

    write(projects[2], "An early refund")

    assert search("refund", 1)[0].project == projects[2]


def test_a_rare_word_takes_few_statements_however_many_shelves_there_are(project, monkeypatch):
    monkeypatch.setattr(index, "_SHELF_BITS", 0)
    for summary in ("A crown", *["A refund"] * 20):
        write(project, summary)
    assert len(search("crown", 5)) == 2

    with CaptureQueriesContext(connection) as made:
        search("crown", 5)
    assert sum("handrail_search_words" in each["sql"] for each in made) <= 10
