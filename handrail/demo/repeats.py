"""Demo stories about what happened before: an invoice that is paid already, and a credit that was sent back."""

from typing import Any

from decisions.lifecycle import operations
from handoffs.models import Handoff
from handrail.demo.stage import DAY, Stage, agent, conversation


def paid_twice(stage: Stage) -> None:
    def ask(when: float, task: str, goal: str, invoice: str, cents: int, **fields: Any) -> Handoff:
        arguments = {"supplier": "Example Paper Ltd", "invoice_number": invoice, "amount_cents": cents}
        return _ask(stage, when, task, "pay_invoice", goal=goal, arguments={**arguments, "currency": "EUR"}, **fields)

    for when, task, invoice, cents, payment in (
        (16 * DAY, "SUP-31", "EP-5102", 61_250, "PAY-88014"),
        (5 * DAY, "SUP-32", "EP-5177", 84_000, "PAY-88391"),
    ):
        paid = ask(when, task, "Pay this week's stationery invoice", invoice, cents)
        stage.settle(when - 12, "reviewer", paid, "approve", reason="It matches the delivery note.")
        with stage.minutes_ago(when - 13):
            operations.start(paid, paid.doc.arguments, by=agent("payer"))
            operations.report(paid, 1, "succeeded", {"payment": payment}, by=agent("payer"))
    reminder = conversation(
        (
            "user",
            "Example Paper says that invoice EP-5177 is overdue, and will hold our next order. Please sort it out.",
        ),
        ("look_up_invoice", {"invoice": "EP-5177", "total": "840.00 EUR", "goods_received": True}),
    )
    ask(6, "SUP-33", "Answer the supplier's payment reminder", "EP-5177", 84_000, run=reminder)


def credit_sent_back(stage: Stage) -> None:
    def ask(when: float, amount: int, reason: str) -> Handoff:
        arguments = {"order": "PO-7740", "amount": amount, "currency": "EUR", "contact": "returns@example.com"}
        goal = "Claim for the chairs that arrived damaged"
        return _ask(stage, when, "SUP-34", "request_credit", goal=goal, reason=reason, arguments=arguments)

    first = ask(25, 640, "The order was for four chairs at €160 each.")
    stage.settle(14, "reviewer", first, "reject", reason="Only two of the four chairs were damaged.")
    ask(5, 320, "Two chairs at €160 each were damaged.")


def _ask(stage: Stage, when: float, task: str, tool: str, **fields: Any) -> Handoff:
    return stage.send(when, task, "payer", kind="action", tool=tool, **fields)
