"""How many queries the busiest requests make, and that compiled queries agree with the ORM."""

import uuid
from contextlib import suppress
from datetime import datetime

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from decisions.task_state import findings
from handoffs.db import compiled_queries
from handoffs.db.compiled_queries import CompiledQuery, IsAmong, Param, read_together
from handoffs.db.transaction import project_transaction, separate_write
from handoffs.errors import Conflict
from handoffs.models import Constraint, Finding, Handoff, Task


def queries_of(write):
    with CaptureQueriesContext(connection) as queries:
        write()
    return len([query for query in queries if "SAVEPOINT" not in query["sql"]])


def test_the_busiest_requests_keep_to_their_number_of_queries(agent, reviewer, routing):
    def hand_on(step):
        names = (f"agent-{step}", f"agent-{step + 1}")
        return agent.hand_off(*names, constraints="Swedish law governs", completed=f"Step {step}")

    hand_on(0)
    action = agent.act("agent-1")
    counts = {
        "handoff": queries_of(lambda: hand_on(1)),
        "waiting": queries_of(lambda: agent.reread(action)),
        "verdict": queries_of(lambda: reviewer.try_verdict(action, "approve")),
        "briefing": queries_of(agent.briefing),
        "task page": queries_of(lambda: reviewer.browser.read("/p/support/tasks/SUP-1")),
    }
    most = {"handoff": 9, "waiting": 4, "verdict": 19, "briefing": 13, "task page": 12}
    assert {name: count for name, count in counts.items() if count > most[name]} == {}


@pytest.mark.parametrize("status", ["approved", "pending"])
@pytest.mark.parametrize("task_ref", ["SUP-1", "SUP-2", None], ids=["known task", "new task", "unnamed task"])
def test_a_transfer_with_an_idempotency_key_takes_at_most_twelve_statements(request, agent, reviewer, task_ref, status):
    reviewer.approve(agent.hand_off("triage", "researcher", constraints="Be brief"))
    if status == "approved":
        request.getfixturevalue("routing")
    sent = {"task_ref": task_ref, "constraints": ["Be brief", "No mail"], "completed": "Read", "run": {"turn_id": "2"}}
    answers = []

    assert queries_of(lambda: answers.append(agent.hand_off(key="call-1", **sent))) <= 12
    assert answers[0]["status"] == status


def test_a_compiled_query_finds_what_the_orm_finds(agent, project):
    agent.hand_off(action="Ä ' %s", big=2**60)
    stored = project.handoffs.get()
    query = CompiledQuery(lambda: Handoff.objects.filter(task=Param("task"), pk=Param("id"), created_at=Param("at")))

    found = query.get(task=stored.task, id=stored.pk, at=stored.created_at)

    assert [getattr(found, f.attname) for f in Handoff._meta.fields] == [
        getattr(stored, f.attname) for f in Handoff._meta.fields
    ]
    assert found.task is stored.task
    with pytest.raises(Handoff.DoesNotExist):
        query.get(task=stored.task, id=uuid.uuid4(), at=stored.created_at)


@pytest.mark.parametrize("moment", ["2026-03-01T12:00:00+05:30", "0001-01-02T00:00:00.000001Z"])
def test_a_compiled_write_stores_what_the_orm_looks_for(agent, project, moment):
    agent.hand_off()
    row, values = project.handoffs.get(), {"due_at": datetime.fromisoformat(moment), "closes": uuid.uuid4()}
    vars(row).update(values, ending={}, attempts=[], outcome=False)

    compiled_queries.update(row, *values, "ending", "attempts", "outcome")

    assert project.handoffs.values_list("ending", "attempts", "outcome").get(**values) == ({}, [], False)


def test_a_list_of_values_finds_what_the_orm_finds(agent, project):
    refs = ["Ä ' %s $1", 'a,"b"}', "null", "7", "😀\\"]
    for ref in [*refs, "other"]:
        agent.hand_off(task_ref=ref)
    ids = list(Task.objects.filter(ref__in=refs).values_list("id", flat=True))
    by_ref = CompiledQuery(lambda: Task.objects.filter(IsAmong("ref", "given")).values_list("id"))
    by_id = CompiledQuery(lambda: Task.objects.filter(IsAmong("id", "given")).values_list("id"))

    assert sorted(id for (id,) in by_ref.values(given=[*refs, "none", refs[0]])) == sorted(ids)
    assert sorted(id for (id,) in by_id.values(given=[*ids, 0])) == sorted(ids)
    assert (len(ids), by_ref.values(given=[]), by_id.values(given=[])) == (5, [], [])


def test_queries_that_are_read_together_find_what_each_finds_alone(agent, project):
    agent.hand_off(action="Ä ' %s", big=2**60, constraints="Be brief")
    agent.act()
    handoffs = CompiledQuery(lambda: Handoff.objects.filter(project=Param("project")))
    tasks = CompiledQuery(lambda: Task.objects.filter(ref=Param("ref")))
    times = CompiledQuery(lambda: Handoff.objects.filter(kind="action").values_list("created_at", "observed", "id"))

    def state(rows):
        return sorted(([getattr(row, field.attname) for field in row._meta.fields] for row in rows), key=str)

    with CaptureQueriesContext(connection) as queries, read_together() as batch:
        found = [batch.all(tasks, ref="SUP-1"), batch.all(tasks, ref="none"), batch.all(handoffs, project=project)]
        values = batch.values(times)

    assert len(queries) == 1
    assert [state(rows) for rows in found] == [state(Task.objects.all()), [], state(Handoff.objects.all())]
    assert [tuple(row) for row in values] == [
        project.handoffs.values_list("created_at", "observed", "id").get(number=2)
    ]


def test_writes_that_are_held_back_are_seen_by_the_next_statement_and_undone_with_a_savepoint(agent, project):
    agent.hand_off()
    row = project.handoffs.get()
    texts = ["Ä ' %s $1 \\u0041 \"", "null", "", "😀\n"]

    with project_transaction(project.pk) as log:
        for headline in ("first", "second"):
            row.headline = headline
            compiled_queries.update(row, "headline")
        compiled_queries.insert(*(Constraint(task=row.task, handoff=row, text=text) for text in texts))
        assert project.handoffs.get().headline == "second"
        compiled_queries.insert(Constraint(task=row.task, handoff=row, text="before", lifted_at=log.now))
        with suppress(Conflict), separate_write(log):
            compiled_queries.insert(Constraint(task=row.task, handoff=row, text="refused"))
            raise Conflict("refused", "It is undone.")
        compiled_queries.insert(Constraint(task=row.task, handoff=row, text="last"))

    assert [each.text for each in row.task.constraints.all()] == [*texts, "before", "last"]
    assert Constraint.objects.get(text="before").lifted_at == log.now


@pytest.mark.parametrize("texts", ["ab", "aba", "abcdefgh"])
def test_of_several_held_writes_to_one_row_the_last_one_counts(agent, project, texts):
    for text in set(texts):
        agent.hand_off(task_ref=text)
    tasks = {task.ref: task for task in project.tasks.all()}

    with project_transaction(project.pk) as log:
        for number, text in enumerate(texts):
            tasks[text].unattended = number
            compiled_queries.update(tasks[text], "unattended")
            finding = Finding(task=tasks[text], key="k", number=number, position=0, at=log.now)
            compiled_queries.insert(finding, on_conflict=findings._UNLESS_LATER_IS_KNOWN)

    latest = {text: number for number, text in enumerate(texts)}
    assert dict(project.tasks.values_list("ref", "unattended")) == latest
    assert dict(Finding.objects.filter(key="k").values_list("task__ref", "number")) == latest


def test_postgresql_keeps_a_handoffs_statements_prepared_and_gets_its_writes_as_one(agent, routing):
    if connection.vendor != "postgresql":
        pytest.skip("SQLite's driver prepares every statement, and has no round trips.")

    def prepared():
        with connection.cursor() as cursor:
            cursor.execute("SELECT name FROM pg_prepared_statements")
            return set(cursor.fetchall())

    def hand_on(step, work):
        agent.hand_off(f"agent-{step}", f"agent-{step + 1}", completed=work, key=str(step))

    for step in range(4):
        hand_on(step, f"Read page {step}")
    before = prepared()
    with CaptureQueriesContext(connection) as queries:
        hand_on(4, ["Drafted the reply", "Priced the order", "Mailed the quote"])

    assert sum("INSERT" in each["sql"] or 'UPDATE "' in each["sql"] for each in queries) == 1
    assert prepared() == before != set()
