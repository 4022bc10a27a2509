"""A fee that is paid in parts until it passes a total, and a standing approval that saves three cards."""

from decisions.lifecycle import operations
from handoffs.models import Handoff
from handrail.demo.stage import HOUR, Stage, agent


def split_fee(stage: Stage) -> None:
    parts = ((3 * HOUR, 80, "Duty"), (2 * HOUR, 90, "Storage"), (3, 75, "Handling"))
    for number, (when, amount, charge) in enumerate(parts, start=1):
        arguments = {"shipment_id": "SH-2291", "amount": amount, "currency": "EUR", "charge": charge}
        asked = stage.send(when, f"CUS-{number}", "importer", kind="action", tool="pay_customs", arguments=arguments)
        _run(stage, when - 1, asked)


def parcel_labels(stage: Stage) -> None:
    def ask(when: float, number: int, amount: float) -> Handoff:
        arguments = {"order_id": f"PO-{7710 + number}", "amount": amount, "currency": "EUR"}
        return stage.send(when, f"LBL-{number}", "dispatcher", kind="action", tool="buy_postage", arguments=arguments)

    first = ask(4 * HOUR, 1, 14.9)
    when = {"tool": "buy_postage", "arguments": {"amount": {"at_most": 20}, "currency": "EUR"}}
    stage.settle(4 * HOUR - 3, "reviewer", first, "approve", standing={"when": when, "for": "2d", "uses": 25})
    _run(stage, 4 * HOUR - 4, first)
    for number, amount in enumerate((6.5, 18.2, 9.9), start=2):
        _run(stage, (5 - number) * HOUR - 1, ask((5 - number) * HOUR, number, amount))


def _run(stage: Stage, when: float, action: Handoff) -> None:
    action.refresh_from_db()
    if action.outcome:
        with stage.minutes_ago(when):
            operations.start(action, action.outcome["arguments"], by=agent(action.sender))
            operations.report(action, 1, "succeeded", None, by=agent(action.sender))
