"""`POST /handoffs/batch`: each item ends as it would have ended alone, and a retry writes nothing twice."""

import json
import os
import re
from collections import defaultdict
from contextlib import nullcontext
from itertools import zip_longest

import pytest
from django.db import OperationalError, connection
from django.test.utils import CaptureQueriesContext

from decisions.audit.verify import verify
from decisions.intake.observation import observe_traced
from decisions.task_state import constraints
from handoffs import clock
from handoffs.actors import COMMAND_LINE
from handoffs.document import Document
from handoffs.models import Event, Handoff
from handrail.api import batches
from handrail.api.batch_reading import read_items
from handrail.models import IdempotencyKey
from handrail.web import rate_limit
from handrail.web.helper_process import HelperProcess
from tests.app.access.test_routes import undone
from tests.app.api.test_lost_replies import everything
from tests.support.clients import ok, refused
from tests.support.floods import small_floods
from tests.support.masking import ARGUMENTS, EMAIL, SENTENCE, mask, tables_with_plain_values
from tests.support.races import at_once

POLICY = """
rules:
  - {when: {tool: refund, total: {of: arguments.amount, per: [arguments.order], within: 24h, over: 200}}, then: review}
  - {when: {tool: wipe}, then: deny}
  - {when: {to: nobody}, then: deny}
  - {when: {tool: mail}, then: review}
  - {when: {to: legal}, then: review}
  - {then: allow}
"""


def transfer(ref, sender="triage", to="billing", **fields):
    work = {"allowed_next_action": "Refund the order", "sources": ["ticket"]}
    return {"task_ref": ref, "from": sender, "to": to, **work, **fields}


def action(ref, tool, arguments, **fields):
    return {"task_ref": ref, "kind": "action", "from": "billing", "tool": tool, "arguments": arguments, **fields}


def note(n):
    return {"task_ref": f"N-{n % 2}", "kind": "note", "from": "billing", "summary": f"Looked up order {n}"}


MIXED = [
    transfer("A", constraints=["Never contact the customer"], summary=SENTENCE),
    transfer("a", "billing", "legal"),  # waits, and drops the constraint
    transfer("A", "billing", "legal"),  # a duplicate
    transfer("A", "billing", "legal", allowed_next_action="Read the terms"),  # supersedes both
    transfer("B", sources=[]),
    transfer("B", kind="memo"),
    "not an object",
    action("B", "refund", {"order": 1, "amount": float("nan")}),
    *(action("R", "refund", {"order": 1, "amount": 90, "part": n}, operation_key=f"r{n}") for n in range(3)),
    action("C", "refund", {"order": 1, "amount": 90, "part": 0}, operation_key="r0"),
    action("C", "refund", {"order": 2, "amount": 5}, operation_key="r0"),
    action("C", "wipe", {}),
    action("C", "deploy", {"to": "production"}),  # paused
    transfer("CLOSED"),
    transfer(None),
    transfer(f"Ticket of {EMAIL}", observed=True),
    *(transfer("L", *pair) for pair in [("a", "b"), ("b", "a")] * 4),  # a loop
    *(action(None, "mail", ARGUMENTS | {"n": n}) for n in range(11)),  # a flood, and then too many cards
    transfer(None, summary="Its task gets the next free number"),
]


@pytest.fixture
def scene(admin, agent, settings):
    settings.OPEN_CARD_LIMIT = 10
    ok(admin.put("/policy", POLICY))
    ok(admin.post("/pauses", {"tool": "deploy", "reason": "A release freeze"}))
    ok(agent.post("/tasks", {"ref": "CLOSED"}))
    ok(admin.patch("/tasks/CLOSED", {"state": "closed", "reason": "Done elsewhere"}))


def send(agent, items, key=None):
    return ok(agent.post("/handoffs/batch", {"items": items}, key=key), 200)["items"]


def alone(agent, document):
    """Send a document singly, and put its answer in the form of a batch's result."""
    response = agent.request("POST", "/handoffs", {"Content-Type": "application/json"}, content=json.dumps(document))
    answer = response.json()
    if response.is_success:
        return {"ok": True, "status": response.status_code, "handoff": answer}
    if answer["code"] == "operation_key_reused":
        answer["conflicts_with"] = answer.pop("handoff")
    return {"ok": False, "handoff": None} | answer


def comparable(value):
    """Number the random ids, and the hashes that cover them, in the order in which they first appear."""
    seen = {}
    random = r"[0-9a-f]{8}-[0-9a-f-]{27}|[0-9a-f]{32,64}"
    text = json.dumps(value, sort_keys=True)
    return json.loads(re.sub(random, lambda found: f"#{seen.setdefault(found[0], len(seen))}", text))


@pytest.mark.usefixtures("scene", small_floods.__name__)
@pytest.mark.parametrize("is_busy", [False, True], ids=["alone", "beside another batch"])
@pytest.mark.parametrize("masks", [False, True], ids=["plain", "masked"])
def test_a_batch_gives_the_answers_and_events_of_its_items_sent_singly(project, agent, masks, is_busy, monkeypatch):
    monkeypatch.setattr(batches, "STEP", 25)
    monkeypatch.setattr(batches, "_in_progress", {"another"} if is_busy else set())
    monkeypatch.setattr(batches, "_helper", helper := HelperProcess())
    monkeypatch.setattr(os, "cpu_count", lambda: 2)

    def record(results):
        verify(project.pk)
        tasks = agent.items("/tasks")
        for constraint in (each for task in tasks for each in task["constraints"]):
            del constraint["id"]  # PostgreSQL does not give back the ids that the first run used.
        return comparable([results, agent.items("/events"), tasks, agent.items("/reviews")])

    if masks:
        mask(project)
    with clock.at(clock.now()):
        with undone():
            singly = record([alone(agent, document) for document in MIXED])
        answers = send(agent, MIXED, key="k")
        assert bool(helper._process) == (is_busy and not masks)
        together = record(answers)

    for one, other in zip(singly, together, strict=True):
        assert one == other
    results, events, *_ = together
    assert len(MIXED) > batches.STEP
    assert {each["status"] for each in results} == {200, 201, 400, 409, 422}
    assert {each.get("code") for each in results} >= {"invalid_number", "operation_key_reused", "too_many_open_cards"}
    assert [each["handoff"]["status"] for each in results[8:11]] == ["approved", "approved", "pending"]
    assert results[14]["handoff"]["pause"]
    assert {each["type"] for each in events} >= {"handoff.superseded", "loop.flagged", "flood.started"}
    assert bool(tables_with_plain_values()) != masks


@pytest.mark.usefixtures("scene")
def test_what_is_read_once_for_a_batch_does_not_hide_what_its_earlier_items_did(project, agent):
    """Nothing here is refused, which would make the batch start again and read for each item alone."""
    items = [*MIXED[:4], transfer(None), transfer("t-1", "billing", "legal"), transfer("KNOWN"), transfer("T-2")]
    items += [transfer(None, summary="Its task is T-3"), transfer("known", "billing", "legal")]
    ok(agent.post("/tasks", {"ref": "KNOWN", "goal": "Refund the order"}))

    with clock.at(clock.now()):
        with undone():
            singly = comparable([[alone(agent, document) for document in items], agent.items("/events")])
        together = comparable([send(agent, items), agent.items("/events")])

    assert together == singly
    assert all(each["ok"] for each in together[0])
    assert [each["handoff"]["task_ref"] for each in together[0][4:]] == ["T-1", "T-1", "KNOWN", "T-2", "T-3", "KNOWN"]
    verify(project.pk)


def test_a_task_with_hundreds_of_constraints_is_compared_as_it_would_be_alone(agent, routing):
    rules = [f"Leave invoice {n} as it is" for n in range(constraints.MOST_READ + 5)]
    send(agent, [transfer("MANY", constraints=rules), transfer("FEW", constraints=rules[:2])])
    items = [transfer(ref, "billing", "payer", constraints=rules[1:2]) for ref in ("MANY", "FEW")]

    with clock.at(clock.now()):
        with undone():
            singly = comparable([alone(agent, document) for document in items])
        with CaptureQueriesContext(connection) as queries:
            together = comparable(send(agent, items))

    assert together == singly
    assert all(each["handoff"]["flags"][0]["code"] == "dropped_constraint" for each in together)
    assert any(f"LIMIT {constraints.MOST_READ + 1}" in query["sql"] for query in queries)


@pytest.mark.parametrize("change", ["saved", "changed", "retired", "none"])
def test_items_are_held_to_the_contracts_that_are_in_force_under_the_lock(agent, admin, routing, change, monkeypatch):
    def read_and_then_change(*arguments):
        items = read_items(*arguments)
        if change == "retired":
            ok(admin.request("DELETE", "/contracts/order"))
        elif change != "none":
            ok(admin.put("/contracts/order", {"fields": {"customer": {"type": "fact"}}}))
        return items

    if change != "saved":
        ok(admin.put("/contracts/order", {"fields": {"order": {"type": "fact"}}}))
    monkeypatch.setattr(batches, "read_items", read_and_then_change)

    results = send(agent, [transfer("A"), transfer("B", order=1, customer="Nordby AB")])

    missing = {"saved": ["customer"], "changed": ["customer"], "retired": [], "none": ["order"]}[change]
    assert [[problem["field"] for problem in each["handoff"]["problems"]] for each in results] == [missing, []]


def test_contracts_that_depend_on_the_record_are_checked_as_for_a_single_handoff(agent, admin, routing):
    ok(admin.put("/contracts/terms", {"applies_to": {"to": "legal"}, "fields": {"term": {"type": "decision"}}}))
    ok(admin.put("/contracts/back", {"applies_to": {"kind": "return", "to": "triage"}, "fields": {"total": {}}}))
    agent.delegate("triage", "billing", "Add up the order", task_ref="D")
    cited = agent.propose()["ref"]
    items = [transfer("A", to="legal", term=cited), transfer("B", to="legal", term="Two years")]
    items.append(note(1) | {"task_ref": "D", "kind": "return"})  # Only its delegation says who receives it.

    with clock.at(clock.now()):
        with undone():
            singly = comparable([alone(agent, document) for document in items])
        together = comparable(send(agent, items))

    assert together == singly
    assert [each["problems"][0]["contract"] for each in together] == ["terms", "terms", "back"]


def rounds_of_work():
    """Nine tasks that each go their own way, with their handoffs taken in turn. None of them is refused."""
    pay, limit = {"order": 1, "amount": 90}, {"constraints": ["Never contact the customer"]}
    back = {"task_ref": "D", "kind": "return"}
    stories = [
        [transfer("W", "a", "b", **limit), *(transfer("w", "b", "legal", summary=text) for text in "aab")],
        [transfer("L", *pair) for pair in [("a", "b"), ("b", "a")] * 4],
        [transfer("D", kind="delegation"), action("D", "look", {}), action("D", "look", {}), note(1) | back],
        [transfer("R", "a", "b"), *[transfer("R", "b", "nobody")] * 2],
        [action("P", "refund", pay | {"part": n}, operation_key=f"r{n}") for n in range(4)],
        [action("Q", "refund", pay | {"part": n}, operation_key=f"r{n}") for n in (0, 2, 7, 8)],
        [transfer("I", sources=[], open_questions=["Which court?"])] * 4 + [transfer("I"), transfer("I", "billing")],
        [action("M", "mail", ARGUMENTS), action("M", "wipe", {}), action("M", "deploy", {}), note(0)],
        [action("U", "look", {})] * 2,
    ]
    return [each for turn in zip_longest(*stories) for each in turn if each]


@pytest.mark.usefixtures("scene")
@pytest.mark.parametrize("project_has", ["nothing", "masks", "totals", "a standing approval", "a trace"])
def test_handoffs_that_go_through_each_stage_together_end_as_they_would_alone(project, agent, admin, project_has):
    items = rounds_of_work()
    if project_has != "totals":
        ok(admin.put("/policy", re.sub(r".*total:.*\n", "", POLICY)))
    if project_has == "masks":
        mask(project)
    if project_has == "a standing approval":
        standing = {"when": {"tool": "mail"}, "for": "1h", "uses": 2}
        admin.approve(agent.act("billing", "mail", task_ref="S"), standing=standing)
        items[:0] = [action(f"S-{n}", "mail", {"n": n}) for n in range(3)]
    if project_has == "a trace":  # The twin of the first handoff is on the task of the second.
        run = {"trace_id": "a" * 32}
        observe_traced(project, Document(task_ref="Y", sender="x", to="y", run=run), by=COMMAND_LINE, origin="span")
        items[:0] = [transfer("X", "x", "y", run=run), transfer("Y", "y", "z")]

    def record(results):
        verify(project.pk)
        tasks = list(project.tasks.order_by("ref").values("ref", "owner", "handoff_count", "unattended", "trail"))
        briefings = [agent.markdown(task["ref"]) for task in tasks]
        return comparable([results, agent.items("/events"), agent.items("/reviews"), tasks, briefings])

    with clock.at(clock.now()):
        with undone():
            singly = record([alone(agent, document) for document in items])
        together = record(send(agent, items))

    for one, other in zip(singly, together, strict=True):
        assert one == other
    assert {each["handoff"]["status"] for each in together[0]} >= {"approved", "pending", "incomplete", "rejected"}
    assert {each["status"] for each in together[0]} == {200, 201, 422}
    assert {each["type"] for each in together[1]} >= {"handoff.superseded", "loop.flagged"}


def test_a_batch_reads_and_writes_each_table_once_for_all_of_its_tasks(agent, routing):
    def statements_for(count):
        refs = [f"{count}-{n}" for n in range(count)]
        send(agent, [transfer(ref) for ref in refs])
        with CaptureQueriesContext(connection) as queries:
            send(agent, [transfer(ref, "billing", "payer", completed="Checked") for ref in refs], key=str(count))
        return len(queries)

    assert statements_for(20) == statements_for(10)


@pytest.mark.usefixtures("scene")
def test_a_replay_gives_the_same_items_and_changes_nothing(agent, monkeypatch):
    monkeypatch.setattr(batches, "STEP", 25)
    items = [MIXED[0], *MIXED[3:18], *map(note, range(15))]
    first = agent.post("/handoffs/batch", {"items": items}, key="k")
    stored = everything()

    again = agent.post("/handoffs/batch", {"items": items}, key="k")

    assert ok(again) == ok(first)
    assert [each.headers.get("Idempotent-Replayed") for each in (first, again)] == [None, "true"]
    refused(agent.post("/handoffs/batch", {"items": items[:-1]}, key="k"), 422, "idempotency_key_reused")
    assert everything() == stored


@pytest.mark.usefixtures("scene")
def test_a_replay_neither_records_what_was_refused_nor_shows_what_was_erased(agent, admin):
    items = [transfer("CLOSED"), transfer("A", summary="The zebra is ill")]
    first = send(agent, items, key="k")
    ok(admin.patch("/tasks/CLOSED", {"state": "open", "reason": "Not done after all"}))
    ok(admin.post("/tasks/A/erase", {"confirm": "A", "reason": "On request"}))
    stored = everything()

    closed, erased = send(agent, items, key="k")

    assert (closed["status"], closed["code"], closed["handoff"]) == (409, first[0]["code"], None)
    assert erased["handoff"]["erased"]
    assert "zebra" not in str([erased, stored])
    assert everything() == stored
    endings = [[409, None, closed["code"]], [201, first[1]["handoff"]["id"], None]]
    assert json.loads(IdempotencyKey.objects.get().object_id) == endings


@pytest.mark.django_db(transaction=True)
def test_a_retry_that_overtakes_its_request_writes_each_item_once(agent, monkeypatch):
    monkeypatch.setattr(batches, "STEP", 2)
    monkeypatch.setattr(batches, "_turns", defaultdict(nullcontext))  # as when each request has a process of its own
    items = [note(n) for n in range(12)]

    answers = at_once(*[lambda: [each["handoff"]["id"] for each in send(agent, items, key="k")]] * 3)

    assert answers == [[each["id"] for each in agent.items("/handoffs")]] * 3


def failing_at(summary):
    def execute(run, sql, params, *rest):
        if "INSERT" in sql and summary in str(params):
            raise OperationalError("database or disk is full")
        return run(sql, params, *rest)

    return connection.execute_wrapper(execute)


def test_a_retry_goes_on_where_the_database_failed(project, agent, monkeypatch):
    monkeypatch.setattr(batches, "STEP", 2)
    body = {"items": [note(n) for n in range(5)]}
    with failing_at("order 3"):
        assert agent.post("/handoffs/batch", body, key="k").status_code == 503
    assert Handoff.objects.count() == 2

    again = agent.post("/handoffs/batch", body, key="k")

    assert [each["handoff"]["id"] for each in ok(again)["items"]] == [each["id"] for each in agent.items("/handoffs")]
    assert "Idempotent-Replayed" not in again.headers
    verify(project.pk)


def test_without_a_key_the_answer_says_which_items_the_database_did_not_take(agent, monkeypatch):
    monkeypatch.setattr(batches, "STEP", 2)
    with failing_at("order 3"):
        results = send(agent, [note(n) for n in range(5)])

    assert [each["status"] for each in results] == [201, 201, 503, 503, 503]
    assert Handoff.objects.count() == 2


def test_each_item_counts_against_the_rate_limit(agent, settings, monkeypatch):
    monkeypatch.setattr(rate_limit, "writes", rate_limit.WriteCounter())
    settings.RATE_LIMIT = 3

    results = send(agent, [note(n) for n in range(5)])

    assert [each["status"] for each in results] == [201, 201, 201, 429, 429]
    assert (results[3]["code"], results[3]["retry_after"] > 0, Handoff.objects.count()) == ("rate_limited", True, 3)
    refused(agent.post("/handoffs", note(5)), 429, "rate_limited")


@pytest.mark.parametrize(
    ("body", "status", "code"),
    [
        ({"items": [note(0)] * 101}, 422, "batch_too_large"),
        ([note(0)], 422, "invalid_request"),
        ([["items", [note(0)]]], 422, "invalid_request"),
        ({"items": note(0)}, 422, "invalid_request"),
        ({"items": [note(0)], "atomic": True}, 422, "invalid_request"),
        ('{"items": [], "items": [{}]}', 422, "invalid_request"),
        ('{"items": [{"kind": "note"}, ', 400, "invalid_json"),
        pytest.param('{"items": ' + "[" * 100_000, 400, "too_deep", id="deep"),
    ],
)
def test_a_body_that_is_no_batch_is_refused_whole(agent, body, status, code):
    events = Event.objects.count()
    refused(agent.post("/handoffs/batch", body), status, code)
    assert Event.objects.count() == events


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_saved_on_windows_reads_like_any_other(agent, encoding):
    body = json.dumps({"items": [{"summary": "Größe ], {"}, {"summary": "b"}]}, indent=2, ensure_ascii=False)

    answer = agent.post("/handoffs/batch?kind=note&task_ref=W&from=a", body.replace("\n", "\r\n").encode(encoding))

    assert [each["handoff"]["document"]["summary"] for each in ok(answer)["items"]] == ["Größe ], {", "b"]


def test_an_empty_batch_has_no_results(agent):
    assert send(agent, [], key="k") == []
