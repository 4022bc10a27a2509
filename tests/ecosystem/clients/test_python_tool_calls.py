"""How the gate reads a tool call, and tells it from other calls. The frameworks' tests cover the common cases."""

import hashlib
import json
import uuid
from datetime import date, timedelta
from decimal import Decimal

import pytest
from handrail_client import Handrail, Refused
from handrail_client.adapters.arguments import as_approved, json_schema_parser, shown
from handrail_client.adapters.core import Call, Gate
from handrail_client.adapters.rulings import edit_notice, is_error
from pydantic import BaseModel, Field, field_validator

from tests.support.clients import ok

REFUND = {"order": "A-7", "amount": 500}


class Refund(BaseModel):
    order: str
    amount: int
    reference: uuid.UUID = Field(default_factory=uuid.uuid4)


class Line(BaseModel):
    cents: int = Field(le=500)
    note: str = ""

    @field_validator("cents")
    @classmethod
    def from_dollars(cls, dollars):
        return dollars * 100


class Order(BaseModel):
    lines: list[Line] = []
    fee: Decimal = Decimal(0)
    due: date | None = None
    grace: timedelta = timedelta(0)
    sender: str = Field("shop", alias="from")


def parser(model):
    return lambda written: dict(model(**written))


def call(call_id="call_1", reply="reply-1", turn="turn-1", thread="chat", caller=()):
    return Call("SUP-1", call_id, thread, turn).in_reply(reply, caller)


@pytest.fixture
def gate(server, agent):
    """Each gate has a client of its own, as a new process would."""
    return lambda **options: Gate(Handrail(server.url, agent.key), **{"tools": True, "wait": False} | options)


def test_the_card_has_a_value_with_no_json_form_as_it_was_written():
    written = {"lines": [{"cents": 2}], "fee": 1.5, "grace": "P2D"}

    assert shown(parser(Order)(written), written) == {
        "lines": [{"cents": 200, "note": ""}],
        "fee": "1.5",
        "due": None,
        "grace": "P2D",
        "sender": "shop",
    }


def test_an_edit_gets_its_types_from_the_schema_and_is_not_transformed():
    edit = {"lines": [{"cents": 150, "note": "Half"}], "fee": 2, "due": "2027-01-04", "grace": "P1D"}

    approved = as_approved(parser(Order), {"lines": [{"cents": 3}], "grace": "P2D"}, edit)

    assert [dict(line) for line in approved.values.pop("lines")] == edit["lines"]
    assert approved.values == {"fee": Decimal(2), "due": date(2027, 1, 4), "grace": timedelta(1), "sender": "shop"}


@pytest.mark.parametrize(
    ("edit", "problem"),
    [
        ({"lines": [{"cents": 501}]}, "less than or equal to 500"),
        ({"lines": [{"cents": 1, "dry_run": True}]}, "dry_run"),
        ({"sender": "bank"}, "ignores an edit of sender"),
        (["A-7"], "must be an object"),
    ],
)
def test_an_edit_that_would_not_run_as_written_is_refused(edit, problem):
    with pytest.raises(Exception, match=problem):
        as_approved(parser(Order), {"lines": [{"cents": 3}]}, edit)


def test_a_json_schema_drops_undeclared_names_unless_it_allows_them_and_fills_in_defaults():
    schema = {"properties": {"amount": {"type": "integer"}, "currency": {"default": "SEK"}}}
    written = {"amount": 5, "dry_run": True}

    assert json_schema_parser(schema)(written) == {"amount": 5, "currency": "SEK"}
    assert json_schema_parser(schema | {"additionalProperties": True})(written) == written | {"currency": "SEK"}
    with pytest.raises(ValueError, match=r"\$.amount: 'five' is not of type 'integer'"):
        json_schema_parser(schema)({"amount": "five"})


@pytest.mark.parametrize("broken", [{"type": "whole number"}, {"$ref": "#/$defs/gone"}])
def test_a_broken_json_schema_does_not_stop_its_tool(broken):
    assert json_schema_parser({"properties": {"amount": broken}})({"amount": 5}) == {"amount": 5}


def test_only_a_result_that_says_so_is_an_error():
    errors = [{"isError": True}, {"is_error": True}, {"error": "Declined"}, '{"status": "error"}']
    results = [{"isError": False}, {"error": None}, "error", "{error", None, [{"error": "in one row"}]]

    assert [result for result in errors + results if is_error(result)] == errors


def test_a_default_that_differs_each_time_runs_as_the_card_showed_it(gate, reviewer):
    def run():
        return gate().run_tool(call(), "billing", "refund", REFUND, lambda got: got["reference"], parse=parser(Refund))

    on_the_card = run().handoff.document["arguments"]["reference"]
    reviewer.approve(*reviewer.cards())

    assert run().result == uuid.UUID(on_the_card)
    assert len(reviewer.items("/handoffs")) == 1


@pytest.mark.parametrize("parse", [dict, parser(Refund)], ids=["same arguments", "a default is added"])
def test_a_call_that_the_first_release_paused_runs_once(gate, agent, reviewer, parse):
    content = {"kind": "action", "tool": "refund", "arguments": REFUND, "task_ref": "SUP-1", "from": "billing"}
    key = hashlib.sha256(json.dumps(["call_1", content], sort_keys=True).encode()).hexdigest()
    run = {"thread_id": "chat", "turn_id": "turn-1", "call_id": "call_1"}
    reviewer.approve(ok(agent.post("/handoffs", content | {"run": run}, key=f"call:{key}")))
    made = []

    for _ in range(2):
        assert gate().run_tool(call(), "billing", "refund", REFUND, made.append, parse=parse).status == "done"

    assert ([refund["amount"] for refund in made], len(reviewer.items("/handoffs"))) == ([500], 1)
    assert gate().ask_tool(call(turn="turn-2", reply="reply-2"), "billing", "refund", REFUND, parse=parse).pending


def test_identical_calls_share_a_card_only_if_one_is_a_retry_of_the_other(gate):
    def card_of(made):
        return gate().ask_tool(made, "checker", "refund", REFUND).handoff.id

    first, second = call("a").path, call("b").path
    under_first, under_second = call("x", "reply-2", caller=first), call("y", "reply-3", caller=second)

    cards = [card_of(under_first), card_of(under_second)]

    assert cards[0] != cards[1]
    assert [card_of(under_first), card_of(under_second)] == cards
    assert card_of(call("z", "reply-4", caller=first)) == cards[0]


def test_an_operation_key_can_be_a_function_and_the_model_hears_of_a_repeat(gate, reviewer):
    def run(made, amount=500):
        keyed = gate(operation_keys={"refund": lambda arguments: arguments["order"].lower()})
        return keyed.run_tool(made, "billing", "refund", REFUND | {"amount": amount}, lambda _: "Paid")

    reviewer.approve(run(call()).handoff.raw)
    first, repeat, other = run(call()), run(call("call_2", "reply-2")), run(call("call_3", "reply-3"), 400)

    assert (first.handoff.document["operation_key"], edit_notice(first)) == ("a-7", "")
    assert (repeat.result, edit_notice(repeat)) == ("Paid", "This was done before, and was not run again.")
    assert (other.status, "other arguments" in other.text) == ("refused", True)


def test_an_operation_key_that_cannot_work_is_an_error(gate, agent):
    with pytest.raises(ValueError, match="'refnud', which is not gated"):
        gate(tools=["refund"], operation_keys={"refnud": "refund:{order}"})

    ruling = gate(operation_keys={"refund": "refund:{ordre}"}).start_tool(call(), "billing", "refund", REFUND)

    assert (ruling.go, "KeyError('ordre')" in ruling.text, agent.items("/handoffs")) == (False, True, [])


def test_moving_on_withdraws_only_what_the_threads_earlier_turns_left_unused(gate, reviewer):
    places = [{}, {}, {}, {"thread": "another chat"}, {"turn": "turn-2"}]
    asked = [(call(str(n), **place), "billing", "refund", {"amount": n}) for n, place in enumerate(places)]
    handoffs = [gate().ask_tool(*each).handoff.raw for each in asked]
    for handoff in handoffs[1:3]:
        reviewer.approve(handoff)
    gate().run_tool(*asked[2], str)

    gate(wait=True).move_on(call(turn="turn-2"))
    assert len(reviewer.cards()) == 3
    gate().move_on(call(turn="turn-2"))

    statuses = [handoff["status"] for handoff in reviewer.items("/handoffs")]
    assert statuses == ["withdrawn", "withdrawn", "approved", "pending", "pending"]


def test_finishing_does_nothing_without_a_task_and_is_refused_while_a_card_is_open(gate):
    assert gate().finish("SUP-1") is None
    gate().ask_tool(call(), "billing", "refund", REFUND)

    with pytest.raises(Refused, match="cannot finish while it waits"):
        gate().finish("SUP-1")
