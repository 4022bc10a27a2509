"""The conversation that the plain client and the gate send, and the comments that they get back."""

import pytest
from handrail_client import Handrail, Rejected
from handrail_client.adapters.core import Call, Gate

from tests.ecosystem.clients.python_support import TRANSFER, allow_actions

ASKED = {"role": "user", "text": "My kettle arrived broken"}
CALL = Call("SUP-1", "call_1", "thread-1", "turn-1").in_reply("reply_1")
TERMS = {"path": "terms.md", "content": "# Terms\nPayment is due in 90 days."}
COMMENT = {"artifact": "terms.md", "line": 2, "text": "We agreed on 30."}


def texts(agent):
    runs = [handoff["document"].get("run", {}) for handoff in agent.items("/handoffs")]
    return [[entry["text"] for entry in run.get("context", [])] for run in runs]


def test_a_chat_of_any_length_can_be_passed_to_each_way_of_asking(server, agent, admin, monkeypatch):
    allow_actions(admin)
    handrail = Handrail(server.url, agent.key, agent="support")
    parts = [{"type": "thinking", "thinking": "Perhaps they are lying"}, {"type": "text", "text": "I am sorry"}]
    chat = [{"role": "system", "content": "Be kind"}, ASKED, *[{"role": "assistant", "content": parts}] * 60]

    @handrail.guard("SUP-2", hide=["chat"], run=lambda arguments: {"context": arguments["chat"]})
    def refund(order, chat):
        return "Refunded"

    handrail.hand_off("SUP-1", **TRANSFER, wait=False, run={"context": chat})
    refund("A-1", chat)
    handrail.run_once("SUP-3", "cancel", {}, lambda: "Cancelled", run={"context": chat})
    Handrail(server.url, agent.key, context=False).hand_off("SUP-4", **TRANSFER, wait=False, run={"context": chat})
    monkeypatch.setenv("HANDRAIL_CONTEXT", "0")
    refund("A-2", chat)

    assert texts(agent) == [[ASKED["text"], *["I am sorry"] * 19]] * 3 + [[], []]


def test_a_call_that_is_made_again_with_newer_context_finds_its_handoff(server, agent):
    def ask(context):
        gate = Gate(Handrail(server.url, agent.key), tools=["refund"], wait=False)
        return gate.ask_tool(CALL.with_context(context), "support", "refund", {"order": "A-7"})

    first, again = ask([ASKED]), ask([ASKED, {"role": "user", "text": "Any news?"}])

    assert (again.status, again.handoff.id) == ("pending", first.handoff.id)
    assert texts(agent) == [[ASKED["text"]]]


def test_a_request_goes_on_without_a_conversation_that_cannot_be_read(server, agent):
    gate = Gate(Handrail(server.url, agent.key), tools=["refund"], wait=False)

    ruling = gate.ask_tool(CALL.with_context(lambda: 1 / 0), "support", "refund", {"order": "A-7"})

    assert (ruling.status, texts(agent)) == ("pending", [[]])


def test_comments_come_with_an_approval_and_with_a_rejection(server, agent, reviewer):
    handrail = Handrail(server.url, agent.key)
    kept, sent_back = (handrail.hand_off(ref, **TRANSFER, artifacts=[TERMS], wait=False) for ref in ("SUP-1", "SUP-2"))

    reviewer.verdict(kept.raw, "approve", comments=[COMMENT])
    reviewer.verdict(sent_back.raw, "reject", comments=[COMMENT])

    (comment,) = handrail.wait_for(kept).comments
    assert comment.items() > (COMMENT | {"quote": "Payment is due in 90 days."}).items()
    with pytest.raises(Rejected, match=r"terms.md, line 2:\n> Payment is due in 90 days.\nWe agreed on 30.") as error:
        handrail.wait_for(sent_back)
    assert error.value.comments == [comment]
