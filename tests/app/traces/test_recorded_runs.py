import pytest
from django.db import connection, transaction

from handoffs.models import Task
from tests.app.traces.spans import EXPECTED, JSON, PROTOBUF, handoffs, one_by_one, recorded, routes, send, shuffled

WITH_HANDOFFS = [name for name, expected in EXPECTED.items() if expected]
NAMES = {
    "triage": "Front Desk",
    "researcher": "Über_agent 調査",
    "drafter": "transfer_to_B 2",
    "critic": "handoff to X",
}


@pytest.mark.parametrize("name", EXPECTED)
def test_a_run_gives_its_handoffs_however_its_spans_come(name, agent):
    spans = recorded(name)
    deliveries = {
        "whole": lambda: send(agent, spans),
        "shuffled, each twice, as protobuf": lambda: send(agent, shuffled(spans * 2, 1), PROTOBUF),
        "shuffled, one by one": lambda: one_by_one(agent, shuffled(spans, 2)),
    }
    for how, deliver in deliveries.items():
        with transaction.atomic():
            deliver()
            assert routes() == EXPECTED[name], how
            send(agent, spans, JSON if "protobuf" in how else PROTOBUF)
            assert routes() == EXPECTED[name], how
            assert Task.objects.count() == bool(EXPECTED[name]), how
            transaction.set_rollback(True)


@pytest.mark.parametrize("seed", range(5))
def test_an_unnamed_receiver_is_not_taken_for_the_one_after_it(seed, agent):
    one_by_one(agent, shuffled(recorded("adk-chain"), seed), PROTOBUF)
    assert routes() == EXPECTED["adk-chain"]


@pytest.mark.parametrize("name", WITH_HANDOFFS)
def test_agents_may_have_any_name(name, agent):
    send(agent, recorded(name, **NAMES))
    assert routes() == [(NAMES.get(sender, sender), NAMES.get(to, to)) for sender, to in EXPECTED[name]]


def test_runs_that_arrive_mixed_together_keep_their_own_tasks_and_leave_no_prompt(agent):
    spans = shuffled([span for name in EXPECTED for span in recorded(name)])
    for start in range(0, len(spans), 40):
        send(agent, spans[start : start + 40], PROTOBUF)

    tasks = {}
    for handoff in handoffs():
        tasks.setdefault(handoff.task_id, []).append((handoff.sender, handoff.receiver))
    assert sorted(tasks.values()) == sorted(EXPECTED[name] for name in WITH_HANDOFFS)
    assert_no_prompt_is_stored()


@pytest.mark.parametrize(
    ("name", "kind", "grouped_by", "ref", "owner"),
    [
        ("adk-chain", "transfer", "conversation", "18eb5cea-2e49-4b41-9f9c-9e8e5e564469", "drafter"),
        ("autogen-chain-noruntime", "transfer", "team", "54d9acf9-1ea9-4a28-bb9c-f437ec83abb0", "drafter"),
        ("langgraph-swarm-chain", "transfer", "conversation", "thread-chain", "drafter"),
        ("mastra-chain", "delegation", "trace", "cf70ef25e41ec16c67278e466aabe353", "triage"),
    ],
)
def test_what_a_handoff_keeps(name, kind, grouped_by, ref, owner, agent):
    send(agent, recorded(name))

    first, _ = [entry["handoff"] for entry in agent.items(f"/tasks/{ref}/timeline") if entry["handoff"]]
    run = first["document"]["run"]["fields"]
    assert (first["from"], first["kind"], first["status"], run["grouped_by"]) == (
        "triage",
        kind,
        "recorded",
        grouped_by,
    )
    assert run["call_id"].startswith(("call_", "adk-"))
    assert ("returned_at" in run, agent.task(ref)["owner"]) == (kind == "delegation", owner)
    assert not any(handoff.awaits_return for handoff in handoffs())


def assert_no_prompt_is_stored():
    with connection.cursor() as cursor:
        stored = ""
        for table in connection.introspection.table_names():
            cursor.execute(f"select * from {table}")
            stored += str(cursor.fetchall())
    assert "thread-chain" in stored
    assert [text for text in ("Refund order", "You are ", "Find the policy", "Facts.") if text in stored] == []
