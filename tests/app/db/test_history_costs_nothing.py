"""Daily work must not cost more as a project or a task grows. SQLite's own steps are counted, so nothing is timed."""

import threading
from functools import partial
from itertools import count

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from decisions.intake.importing import import_handoffs
from decisions.intake.observation import observe_traced
from decisions.lifecycle import deadlines
from decisions.policy.saving import start_project
from decisions.task_state import constraints
from decisions.tasks.constraints import lift
from handoffs.actors import COMMAND_LINE
from handoffs.document import Document
from handoffs.models import Constraint, Project, Role
from handoffs.projects.management import give_role
from handoffs.projects.memory import remember
from handrail.accounts import save_person
from handrail.reports import states
from handrail.reports.periods import Period
from handrail.search import indexer, results, sources
from handrail.search.subjects import SUBJECTS
from handrail.search.words import read_query
from tests.support.clients import Browser, agent_of, later, ok
from tests.support.every_page import FOR_INSTALLATION_ADMINS, addresses, furnish
from tests.support.races import in_one_group

TASKS = 65  # more than any page lists
PAGES = (
    *("/", "/?kind=action", "/?agent=payer", "/queue", "/history", "/p/support/phases"),
    *("/p/support/tasks?view=loop", "/p/support/tasks?view=open", "/p/support/tasks?view=waiting"),
    *("/p/support/tasks", "/p/support/tasks?view=done", "/p/support/tasks?q=t-", "/p/support/tasks?q=nowhere"),
    *("/p/support/memory", "/p/support/memory?namespace=rare", "/p/support/memory?namespace=orders"),
    *("/p/support/memory?q=nowhere", "/p/support/memory?author=nobody", "/p/support/memory/orders/{ref}"),
)
LISTS = (
    *("/briefing", "/tasks?limit=5", "/tasks?state=closed", "/events?limit=5", "/reviews?state=open"),
    *("/reviews?limit=5", "/handoffs?limit=5", "/handoffs?status=pending", "/handoffs?status=rejected"),
    *("/memory?limit=5", "/memory?limit=5&namespace=rare"),
)
BOUNDS = {
    **dict.fromkeys(("handrail.pages.tasks.task_list.MOST_FILTERED", "handrail.pages.memory.MOST_FILTERED"), 60),
    "handrail.audit.filters.MOST_CHECKED": 100,
    "handrail.audit.times.SPARE_EVENTS": 0,
    "handrail.insights.window.MOST_HANDOFFS": 60,
    "handrail.pages.tasks.new_task.RECENT_TASKS": 60,
    "decisions.pauses.warnings.RECENT": 60,
    "decisions.policy.applying.RECENT": 60,
    "decisions.replay.QUICK_READ": 60,
    "decisions.suggestions.offering.MOST_APPROVALS": 30,
}
_refs = (f"T-{number:04}" for number in count())


@pytest.fixture
def short_filters(monkeypatch):
    for page in ("tasks.task_list", "memory"):
        monkeypatch.setattr(f"handrail.pages.{page}.MOST_FILTERED", TASKS - 5)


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
        remember(project, "orders", ref, "Refunded", by=COMMAND_LINE)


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
    indexer.reach_heads(threading.Event())
    seen = Document(task_ref=ref, sender="x", to="y", constraints=["Be brief"], observed=True)
    counted("first transfer", lambda: agent.hand_off("triage", "drafter", task_ref=ref, key=ref))
    counted("transfer", lambda: agent.hand_off("drafter", "payer", task_ref=ref, run={"turn_id": "1"}))
    counted("delegation", lambda: agent.delegate("payer", "pricer", "Price it", task_ref=ref))
    counted("return", lambda: agent.report("pricer", task_ref=ref))
    counted("import", lambda: list(import_handoffs(project, [seen], by=COMMAND_LINE)))
    counted("trace", lambda: observe_traced(project, seen, by=COMMAND_LINE, origin=ref))
    action = counted("action", lambda: agent.act("payer", task_ref=ref, operation_key=ref))
    counted("remember", lambda: remember(project, "orders", ref, "Open", by=COMMAND_LINE))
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
    items = [{"task_ref": f"{ref}-{n}", "to": "b", "next_action": "Check", "sources": "a.pdf"} for n in range(4)]
    counted("batch", lambda: ok(agent.post("/handoffs/batch", {"items": items[:2]})))
    requests = [partial(agent.post, "/handoffs", each, key=each["task_ref"]) for each in items[2:]]
    counted("group", lambda: in_one_group(*requests))
    counted("index", lambda: indexer.catch_up(Project.objects.all(), most=1000))
    for each in items:
        ok(agent.post(f"/tasks/{each['task_ref']}/finish"))
    return steps


@pytest.mark.once
@pytest.mark.slow
def test_daily_work_reads_no_more_when_there_is_more_history(project, routing, agent, reviewer, short_filters):
    remember(project, "rare", "first", "The oldest key", by=COMMAND_LINE)
    add_history(project, agent, reviewer)
    before = steps_of_daily_work(project, agent, reviewer)
    add_history(project, agent, reviewer)
    after = steps_of_daily_work(project, agent, reviewer)

    assert grown(before, after) == {}


@pytest.fixture
def every_page(project, agent, admin):
    """Return a function that counts the steps and the statements of every page."""

    def caller(who):
        return lambda method, path, body=None: ok(who.request(method, path, json=body))

    pages = addresses(furnish("support", caller(agent), caller(admin), caller(Browser())))
    boss = Browser(save_person("boss", admin=True))

    def visit():
        steps, statements = {}, {}
        for name, path in pages.items():
            browser = boss if name.startswith(FOR_INSTALLATION_ADMINS) else admin.browser
            with CaptureQueriesContext(connection) as made:
                assert count_steps(steps, name, partial(browser.get, path)).status_code in (200, 302), name
            statements[name] = len(made)
        return steps, statements

    return visit


@pytest.fixture
def low_bounds(monkeypatch):
    """Pages that read the latest so many rows reach that bound with the test's short history."""
    for bound, value in BOUNDS.items():
        monkeypatch.setattr(bound, value)


def add_old_work(project, agent, admin, days_ago):
    with later(days=-days_ago):
        for _ in range(TASKS):
            ref = next(_refs)
            ok(admin.try_verdict(agent.act("payer", task_ref=ref), "approve"))
            agent.act("payer", "ship", task_ref=ref)  # allowed, and drawn for a spot check
            agent.hand_off("payer", "mailer", task_ref=ref)
            remember(project, "notes", ref, "Refunded", by=COMMAND_LINE)


@pytest.mark.once
@pytest.mark.slow
def test_no_page_reads_more_when_there_is_more_history(project, agent, admin, every_page, low_bounds):
    add_old_work(project, agent, admin, days_ago=20)
    before, _ = every_page()
    add_old_work(project, agent, admin, days_ago=10)
    after, _ = every_page()

    # These two show an exact count of open tasks or checks. That takes three steps in an index, and reads no row.
    for page in ("/p/<slug>/briefing", "/p/<slug>/spot-checks"):
        after[page] -= 3 * TASKS
    assert grown(before, after) == {}


@pytest.mark.once
@pytest.mark.slow
def test_no_page_makes_a_statement_for_each_project(admin, every_page):
    def join(numbers):
        for number in numbers:
            other = start_project(f"a-{number}", by=COMMAND_LINE)
            give_role(other, admin.person, Role.ADMIN, by=COMMAND_LINE)
            agent_of(other).act(summary="A refund for the crown, under Swedish law")
        indexer.catch_up(Project.objects.all(), most=1000)

    join(range(25))
    _, before = every_page()
    join(range(25, 30))
    _, after = every_page()

    assert {name: (before[name], count) for name, count in after.items() if count - before[name] >= 5} == {}


@pytest.mark.once
def test_a_report_reads_none_of_the_handoffs_that_are_not_actions(project, routing, agent, admin):
    steps = {}
    for name in ("before", "after"):
        agent.act(task_ref=next(_refs))
        for _ in range(20):
            agent.hand_off(task_ref=next(_refs))
        period = Period(Project.objects.get(pk=project.pk))
        assert period.seqs
        count_steps(steps, name, partial(states.count, period))

    assert steps["after"] - steps["before"] < 100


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


def test_a_filter_says_that_it_stopped_and_offers_the_rest(project, agent, reviewer, short_filters):
    for number in range(TASKS):
        seen = Document(task_ref=f"T-{number}", sender="a", to="b", goal=f"Refund lot{number}x")
        observe_traced(project, seen, by=COMMAND_LINE, origin=str(number))
        remember(project, "orders", f"T-{number}", f"Refund lot{number}x", by=COMMAND_LINE)

    for page, things in (("/p/support/tasks", "tasks"), ("/p/support/memory", "keys")):
        recent, whole = (reviewer.browser.read(f"{page}?q=lot1x{more}") for more in ("", "&everything=1"))
        assert "Refund lot1x" not in recent
        assert f'href="?q=lot1x&amp;everything=1">Check all {things}' in recent
        assert "Refund lot1x" in whole
        assert "Check all" not in whole
        for number in ("2", "3", "9" * 30):
            assert reviewer.browser.read(f"{page}?page={number}").count("Refund lot") == TASKS - 50
        assert reviewer.browser.read(f"{page}?q=refund&page=3").count("Refund lot") == TASKS - 5 - 50
    assert "Refund lot1x" in reviewer.browser.read("/p/support/tasks?q=t-1")


def test_a_search_of_many_projects_takes_few_statements_and_finds_the_same(db, monkeypatch):
    projects = [start_project(f"team-{number}", by=COMMAND_LINE) for number in range(20)]
    subjects, query, steps = [*SUBJECTS.values()], read_query("late refu"), {}

    def write(project, summary):
        ref = next(_refs)
        seen = Document(task_ref=ref, sender="a", to="b", goal=summary, summary=summary)
        observe_traced(project, seen, by=COMMAND_LINE, origin=ref)

    def search(most):
        assert indexer.catch_up(Project.objects.all(), most=1000) == []
        return results.hits_for(query, projects, subjects, most)

    for project in (*projects, projects[3], projects[3], projects[7]):
        write(project, "A late refund")
    write(projects[0], "An early refund")
    together = [search(most) for most in (1, 5, 100)]
    with CaptureQueriesContext(connection) as statements:
        assert len(results.results_of(results.hits_for(query, projects, subjects, 3), query)) == 3
    assert len(statements) < len(projects)

    if connection.vendor == "sqlite":

        def rows():
            sources._date({sources.Source(each, kind, [], keys=[1]): 1 for each in projects for kind in subjects})

        count_steps(steps, "before", rows)
        for _ in range(20):
            write(projects[0], "Something else")
        count_steps(steps, "after", rows)
        assert steps["after"] == steps["before"]

    monkeypatch.setattr(sources, "_FEW_SOURCES", 1000)
    assert together == [search(most) for most in (1, 5, 100)]
    assert len(together[-1]) == 2 * 23


def test_a_transfer_is_compared_with_no_more_when_its_task_has_more_constraints(project, agent, reviewer, monkeypatch):
    compared, steps, absent = [], {}, constraints.absent
    monkeypatch.setattr(constraints, "absent", lambda new, known: compared.append(len(known)) or absent(new, known))

    def pass_on(sender, receiver, *texts):
        handoff = agent.hand_off(sender, receiver, constraints=list(texts))
        if handoff["status"] == "pending":
            reviewer.approve(handoff)
        return handoff

    def add(numbers):
        Constraint.objects.bulk_create(
            Constraint(task=first.task, handoff=first.handoff, text=f"Keep invoice {number}") for number in numbers
        )

    def measure(name, *handoff):
        compared.clear()
        if connection.vendor == "sqlite":
            count_steps(steps, name, lambda: pass_on(*handoff))
        else:
            pass_on(*handoff)
        return max(compared)

    pass_on("triage", "drafter", "Never mail the customer")
    first = Constraint.objects.get()
    add(range(300))
    at_300 = measure(300, "drafter", "payer", "Answer in French")
    add(range(300, 3000))
    at_3000 = measure(3000, "payer", "auditor", "Use the staging database")

    assert max(at_300, at_3000) <= constraints.ALL_COMPARED
    assert steps.get(3000, 0) - steps.get(300, 0) < 2700

    lifted = Constraint.objects.get(text="Keep invoice 1500")
    lift(first.task, lifted.pk, by=reviewer.person.as_actor())
    repeats = ("Do not mail the customer", "Keep invoice 1000", "keep invoice 1500.", "Use the staging database.")
    pass_on("auditor", "closer", *repeats, "Be brief")
    added = Constraint.objects.filter(handoff__sender="auditor")
    assert [row.text for row in added] == ["Be brief"]
