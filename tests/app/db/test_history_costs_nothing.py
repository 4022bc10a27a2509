"""Daily work must not cost more as a project or a task grows. SQLite's own steps are counted, so nothing is timed."""

from functools import partial
from itertools import count

import pytest
from django.db import connection

from decisions.intake.importing import import_handoffs
from decisions.intake.observation import observe_traced
from decisions.lifecycle import deadlines
from handoffs.actors import COMMAND_LINE
from handoffs.document import Document
from tests.support.clients import agent_of, later, ok

TASKS = 65  # more than any page lists
PAGES = (
    *("/", "/?kind=action", "/?agent=payer", "/queue", "/history", "/p/support/phases"),
    *("/p/support/tasks?view=loop", "/p/support/tasks?view=open", "/p/support/tasks?view=waiting"),
)
LISTS = (
    *("/briefing", "/tasks?limit=5", "/tasks?state=closed", "/events?limit=5", "/reviews?state=open"),
    *("/reviews?limit=5", "/handoffs?limit=5", "/handoffs?status=pending", "/handoffs?status=rejected"),
)
_refs = (f"T-{number:04}" for number in count())


def add_history(project, agent, reviewer):
    for _ in range(TASKS):
        ref = next(_refs)
        agent.hand_off("drafter", "payer", task_ref=ref)
        action = agent.act("payer", task_ref=ref, operation_key=ref)
        ok(reviewer.try_verdict(action, "approve"))
        ok(agent.start(action))
        ok(agent.result(action))
        observe_traced(project, Document(task_ref=ref, sender="a", to="b"), by=COMMAND_LINE, origin=ref)
        ok(agent.post(f"/tasks/{ref}/finish"))


def count_steps(steps, name, work):
    def step():
        steps[name] += 1

    steps[name] = 0
    connection.connection.set_progress_handler(step, 1)
    try:
        return work()
    finally:
        connection.connection.set_progress_handler(None, 1)


def grown(before, after):
    """Reading a row takes at least three steps."""
    return {name: (before[name], steps) for name, steps in after.items() if steps - before[name] >= 3 * TASKS}


def steps_of_daily_work(project, agent, reviewer):
    ref, steps = next(_refs), {}
    counted = partial(count_steps, steps)
    seen = Document(task_ref=ref, sender="x", to="y", constraints=["Be brief"], observed=True)
    counted("first transfer", lambda: agent.hand_off("triage", "drafter", task_ref=ref, key=ref))
    counted("transfer", lambda: agent.hand_off("drafter", "payer", task_ref=ref, run={"turn_id": "1"}))
    counted("delegation", lambda: agent.delegate("payer", "pricer", "Price it", task_ref=ref))
    counted("return", lambda: agent.report("pricer", task_ref=ref))
    counted("import", lambda: list(import_handoffs(project, [seen], by=COMMAND_LINE)))
    counted("trace", lambda: observe_traced(project, seen, by=COMMAND_LINE, origin=ref))
    action = counted("action", lambda: agent.act("payer", task_ref=ref, operation_key=ref))
    unused = agent.act("payer", "mail", task_ref=ref)
    for path in (*PAGES, "/p/support/tasks/{ref}", "/p/support/briefing/{ref}"):
        counted(path, lambda path=path: reviewer.browser.read(path.format(ref=ref)))
    for path in (*LISTS, "/handoffs?task={ref}", "/reviews?task={ref}", "/tasks/{ref}/timeline"):
        counted(f"API {path}", lambda path=path: ok(agent.get(path.format(ref=ref))))
    counted("verdict", lambda: reviewer.approve(action))
    counted("start", lambda: ok(agent.start(action)))
    counted("result", lambda: ok(agent.result(action)))
    reviewer.approve(unused)
    with later(days=2):
        assert counted("deadlines", deadlines.run_due)
    counted("finish", lambda: ok(agent.post(f"/tasks/{ref}/finish")))
    return steps


@pytest.mark.once
@pytest.mark.slow
def test_daily_work_reads_no_more_when_there_is_more_history(project, routing, agent, reviewer):
    add_history(project, agent, reviewer)
    before = steps_of_daily_work(project, agent, reviewer)
    add_history(project, agent, reviewer)
    after = steps_of_daily_work(project, agent, reviewer)

    assert grown(before, after) == {}


@pytest.mark.once
def test_an_inbox_reads_none_of_the_open_cards_of_other_projects(agent, reviewer, outsider):
    agent.act()
    before, after, busy = {}, {}, agent_of(outsider.person.memberships.get().project)
    count_steps(before, "/live", lambda: reviewer.browser.read("/live"))
    for number in range(10):
        busy.act(arguments={"n": number})
    count_steps(after, "/live", lambda: reviewer.browser.read("/live"))

    assert after["/live"] - before["/live"] < 30


@pytest.mark.once
@pytest.mark.slow
def test_a_write_reads_no_more_when_its_task_is_longer(project, routing, agent, reviewer):
    def one_turn(number):
        steps, turn = {}, {"run": {"turn_id": str(number)}}
        counted = partial(count_steps, steps)
        seen = Document(task_ref="SUP-1", sender="x", to=f"y{number}", constraints=["Be brief"], observed=True)
        counted("new turn", lambda: agent.hand_off("triage", "payer", constraints="Be brief", **turn))
        counted("delegation", lambda: agent.delegate("payer", "pricer", f"Price lot {number}", **turn))
        counted("return", lambda: agent.report("pricer", **turn))
        counted("import", lambda: list(import_handoffs(project, [seen], by=COMMAND_LINE)))
        action = counted("action", lambda: agent.act("payer", operation_key=f"refund:{number}"))
        counted("verdict", lambda: reviewer.approve(action))
        counted("start", lambda: ok(agent.start(action)))
        counted("result", lambda: ok(agent.result(action)))
        counted("transfer", lambda: agent.hand_off("payer", "triage", constraints="Be brief", **turn))
        return steps

    turns = [one_turn(number) for number in range(TASKS + 2)]

    assert grown(turns[1], turns[-1]) == {}
