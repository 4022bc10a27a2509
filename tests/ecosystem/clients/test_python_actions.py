import asyncio
import inspect
from dataclasses import dataclass
from datetime import date
from decimal import Decimal

import pytest
from handrail_client import DidNotHappen, Handrail, InDoubt, Rejected, Withdrawn

from tests.ecosystem.clients.python_support import allow_actions, card, judged, meanwhile
from tests.support.clients import ok


@pytest.fixture
def client(server, agent):
    return Handrail(server.url, agent.key, agent="support")


def operations(agent):
    return [handoff["operation"] for handoff in agent.items("/handoffs")]


def test_an_action_runs_once_as_edited_and_then_gives_its_stored_result(handrail, reviewer):
    paid = []

    def refund():
        pay = lambda amount: paid.append(amount) or {"paid": amount}  # noqa: E731
        return handrail.run_once("SUP-1", "refund", {"amount": 500}, pay, operation_key="refund:1")

    assert judged(reviewer, refund, edit={"arguments": {"amount": 50}}) == refund() == {"paid": 50}
    assert paid == [50]


def test_a_rejected_or_revoked_action_does_not_run(handrail, reviewer):
    with pytest.raises(Rejected):
        judged(reviewer, lambda: handrail.run_once("SUP-1", "refund", {}, pytest.fail), "reject", reason="No")

    action = handrail.hand_off("SUP-1", kind="action", tool="deploy", wait=False)
    reviewer.approve(action.raw)
    approved = handrail.wait_for(action)
    ok(reviewer.post(f"/handoffs/{action.id}/withdraw"))
    with pytest.raises(Withdrawn):
        handrail.start(approved)


@dataclass
class Line:
    price: Decimal
    due: date


def test_a_guard_keeps_the_signature_and_gives_an_edit_the_types_that_were_sent(client, agent, reviewer):
    class Shop:
        def bill(self, order: str, /, line: Line, *tags: str, token: str, copies: int = 1, **rest: bool):
            """Bill an order."""
            return order, line, tags, token, copies, rest

        guarded = client.guard(lambda given: given["order"], summary="Bill {order}", hide=["token"])(bill)

    assert (inspect.signature(Shop.guarded), Shop.guarded.__doc__) == (inspect.signature(Shop.bill), "Bill an order.")
    sent = {"order": "A-1", "line": {"price": "9.90", "due": "2030-01-01"}, "tags": ["x"], "copies": 1}
    sent["rest"] = {"rush": True}
    edit = {**sent, "line": {"price": "5.10", "due": "2030-02-01"}, "tags": ["y", "z"]}

    def call():
        return Shop().guarded("A-1", Line(Decimal("9.90"), date(2030, 1, 1)), "x", token="private", rush=True)

    result = judged(reviewer, call, edit={"arguments": edit})

    assert result == ("A-1", Line(Decimal("5.10"), date(2030, 2, 1)), ("y", "z"), "private", 1, {"rush": True})
    document = agent.items("/handoffs")[0]["document"]
    assert [document[name] for name in ("task_ref", "tool", "summary", "arguments")] == [
        "A-1",
        "bill",
        "Bill A-1",
        sent,
    ]


def test_a_guard_awaits_an_async_function_without_blocking_the_loop(client, agent, reviewer):
    @client.guard("SUP-1")
    async def send(to: str) -> str:
        await asyncio.sleep(0)
        return f"sent to {to}"

    async def both():
        sending = asyncio.create_task(send("all"))
        reviewer.approve(await asyncio.to_thread(card, reviewer), edit={"arguments": {"to": "one"}})
        return await sending

    assert inspect.iscoroutinefunction(send)
    assert meanwhile(asyncio.run, both()).result(30) == operations(agent)[0]["result"] == "sent to one"


@pytest.mark.parametrize("edit", [{"amount": 1, "token": "x"}, {}, ["amount"]])
def test_an_edit_that_does_not_fit_runs_nothing_and_leaves_no_doubt(client, agent, reviewer, edit):
    refund = client.guard("SUP-1", hide="token", operation_key="refund:1")(lambda amount, token: (amount, token))

    with pytest.raises(DidNotHappen, match="do not fit"):
        judged(reviewer, lambda: refund(5, "t"), edit={"arguments": edit})

    assert operations(agent)[0]["state"] == "failed"
    assert judged(reviewer, lambda: refund(5, "t")) == (5, "t")


@pytest.mark.parametrize("key", ["", "refund:1"])
def test_an_exception_frees_no_other_attempt_until_a_person_says_so(handrail, admin, key):
    allow_actions(admin)
    calls = []

    def pay():
        calls.append(1)
        if len(calls) == 1:
            raise TimeoutError("The bank did not answer")
        return "paid"

    def refund():
        return handrail.run_once("SUP-1", "refund", {}, pay, operation_key=key)

    with pytest.raises(TimeoutError):
        refund()
    with pytest.raises(InDoubt) as doubt:
        refund()
    assert (len(calls), card(admin)["id"]) == (1, doubt.value.review_id)

    admin.verdict(card(admin), "did_not_happen", reason="Not on the statement")
    assert refund() == "paid"
    assert operations(admin) == [{**operations(admin)[0], "state": "succeeded", "attempt": 2}]


def test_what_surely_did_not_happen_is_tried_again_on_the_same_approval(client, reviewer):
    errors = [DidNotHappen("Card declined"), ConnectionRefusedError()]

    @client.guard("SUP-1", harmless=ConnectionRefusedError)
    def refund():
        if errors:
            raise errors.pop(0)
        return "paid"

    with pytest.raises(DidNotHappen):
        judged(reviewer, refund)
    with pytest.raises(ConnectionRefusedError):
        refund()

    assert refund() == "paid"
    assert [operation["attempt"] for operation in operations(reviewer)] == [3]


def test_a_cancelled_call_stays_in_doubt(client, admin):
    allow_actions(admin)

    @client.guard("SUP-1")
    async def deploy():
        asyncio.current_task().cancel()
        await asyncio.sleep(30)

    with pytest.raises(asyncio.CancelledError):
        asyncio.run(deploy())
    with pytest.raises(InDoubt):
        asyncio.run(deploy())


def test_any_result_is_returned_and_its_success_recorded(client, admin):
    allow_actions(admin)
    for index, result in enumerate([object(), float("nan"), list(range(6000)), "x" * 3_000_000]):
        assert client.run_once("SUP-1", "export", {"index": index}, lambda index, result=result: result) is result

    assert [operation["state"] for operation in operations(admin)] == ["succeeded"] * 4


def test_characters_that_the_server_cannot_store_are_no_edit(client, admin):
    allow_actions(admin)

    assert client.run_once("SUP-1", "open", {"names": ["a\udcffb\0"]}, lambda names: names) == ["a\udcffb\0"]


def test_what_cannot_be_guarded_is_refused(client, admin):
    allow_actions(admin)

    async def later():
        pytest.fail("It ran")

    with pytest.raises(TypeError, match="no JSON form"):
        client.guard("SUP-1")(lambda thing: None)(object())
    with pytest.raises(TypeError, match="generator"):
        client.guard("SUP-1")(lambda: (yield))
    with pytest.raises(TypeError, match="tokn"):
        client.guard("SUP-1", hide=["tokn"])(lambda token: None)
    with pytest.raises(TypeError, match="with brackets"):
        client.guard(lambda amount: None)(500)
    assert operations(admin) == []
    with pytest.raises(DidNotHappen, match="AsyncHandrail"):
        client.run_once("SUP-1", "later", {}, later)
