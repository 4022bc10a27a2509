"""A prepared statement gets one plan for all values. That plan must not read a whole table or a whole project."""

import re
from functools import partial

import pytest
from django.db import connection

from benchmarks import work
from tests.support.clients import ok
from tests.support.races import in_one_group

pytestmark = pytest.mark.skipif(connection.vendor != "postgresql", reason="SQLite's steps are counted instead.")
LARGE = "handoffs_(?:handoff|event|finding)"


def generic_plans():
    with connection.cursor() as cursor:
        cursor.execute("SET LOCAL plan_cache_mode = force_generic_plan")
        cursor.execute("SELECT name, cardinality(parameter_types) FROM pg_prepared_statements")
        for name, count in cursor.fetchall():
            cursor.execute(f"EXPLAIN EXECUTE {name}" + (f"({', '.join(['NULL'] * count)})" if count else ""))
            yield "\n".join(line for (line,) in cursor.fetchall())


@pytest.mark.slow
def test_no_statement_of_daily_work_scans_a_table_that_grows(project, routing, agent, reviewer):
    def batch(refs, step):
        items = [work.transfer(ref, step + n % 3) for n, ref in enumerate(refs)]
        ok(agent.post("/handoffs/batch", {"items": items}, key=f"{refs[0]} {step}"))

    for hundred in range(3):
        for step in range(2):
            batch([f"{hundred}-{n}" for n in range(100)], step)
    with connection.cursor() as cursor:
        cursor.execute("ANALYZE")
    for step in range(4):  # The driver prepares a statement when it runs it a second time.
        batch(["B-1", "B-2"], step)
        in_one_group(*(partial(agent.post, "/handoffs", work.transfer(ref, step), key=f"{ref}{step}") for ref in "GH"))
        agent.hand_off(*["ab", "ba"][step % 2], completed=f"Step {step}", run={"turn_id": str(step)})
        action = reviewer.approve(agent.act("a", arguments={"n": step}, operation_key=str(step)))
        ok(agent.start(action))
        ok(agent.result(action))
        agent.briefing()
        reviewer.browser.read("/")
    plans = list(generic_plans())

    assert sum(bool(re.search(LARGE, plan)) for plan in plans) > 10
    assert [plan for plan in plans if re.search(f"Seq Scan on {LARGE}", plan)] == []
