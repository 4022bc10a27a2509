"""How many queries the busiest requests make, and that prepared statements agree with the ORM."""

import uuid
from datetime import datetime

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from handoffs.db import compiled_queries
from handoffs.db.compiled_queries import CompiledQuery, Param
from handoffs.models import Handoff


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
    most = {"handoff": 19, "waiting": 6, "verdict": 25, "briefing": 14, "task page": 12}
    assert {name: count for name, count in counts.items() if count > most[name]} == {}


def test_a_prepared_query_finds_what_the_orm_finds(agent, project):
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
def test_a_prepared_write_stores_what_the_orm_looks_for(agent, project, moment):
    agent.hand_off()
    row, values = project.handoffs.get(), {"due_at": datetime.fromisoformat(moment), "closes": uuid.uuid4()}
    vars(row).update(values, ending={}, attempts=[], outcome=False)

    compiled_queries.update(row, *values, "ending", "attempts", "outcome")

    assert project.handoffs.values_list("ending", "attempts", "outcome").get(**values) == ({}, [], False)


def test_a_new_row_is_what_the_model_would_make(agent, project):
    agent.hand_off()
    given = {"id": uuid.uuid4(), "task": project.tasks.get(), "sender": "drafter"}
    made, other, usual = compiled_queries.new(Handoff, **given), compiled_queries.new(Handoff), Handoff(**given)

    assert vars(made) | {"_state": None} == vars(usual) | {"_state": None}
    assert (made.task, made._state.adding) == (given["task"], True)
    assert made.flags is not other.flags
