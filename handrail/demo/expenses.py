"""Seven small expense claims, which the inbox shows as one table. One of them was refused before."""

from handoffs.models import Handoff
from handrail.demo.stage import HOUR, Stage

_CLAIMS = (
    ("R-4410", "Train to the supplier's plant", 64.20),
    ("R-4411", "Parking at the trade fair", 18),
    ("R-4415", "Courier for the signed lease", 27.50),
    ("R-4416", "Sample of the new pallet wrap", 9.90),
    ("R-4420", "Taxi from the station", 31),
    ("R-4421", "Lunch with the freight agent", 46.80),
    ("R-4423", "Postage for returned toner", 7.40),
)


def claims(stage: Stage) -> None:
    receipt, purpose, amount = _CLAIMS[4]
    refused = _ask(stage, 5 * HOUR, "EXP-0", receipt, purpose, amount)
    stage.settle(5 * HOUR - 10, "reviewer", refused, "reject", reason="The company card paid for this taxi.")
    for number, claim in enumerate(_CLAIMS, start=1):
        _ask(stage, 9 - number, f"EXP-{number}", *claim)


def _ask(stage: Stage, when: float, task: str, receipt: str, purpose: str, amount: float) -> Handoff:
    arguments = {"receipt_id": receipt, "purpose": purpose, "amount": amount, "currency": "EUR"}
    return stage.send(when, task, "bookkeeper", kind="action", tool="repay_expense", arguments=arguments)
