"""Three weeks of small reorders, which give the insights something to count."""

from decisions.tasks import finishing
from handoffs.db.lookups import get_task
from handrail.demo.stage import DAY, Stage, agent

_BUDGET = "Stay within the quarter's budget"
# What was reordered, how many days ago, and how many minutes its reviewer took.
_REORDERS = (
    ("printer paper", 18, 4),
    ("pallet wrap", 15, 35),
    ("safety gloves", 11, 7),
    ("shipping labels", 8, 150),
    ("packing tape", 5, 12),
)


def reorders(stage: Stage) -> None:
    for number, (goods, days, minutes) in enumerate(_REORDERS, start=1):
        task, start = f"ORD-{number}", days * DAY
        asked = stage.send(
            start,
            task,
            "stock-keeper",
            "buyer",
            goal=f"Reorder {goods}",
            allowed_next_action=f"Draft an order for {goods} at the agreed price",
            completed=[f"Counted the {goods} in stock"],
            constraints=[_BUDGET],
        )
        stage.settle(start - minutes, "reviewer", asked, "approve")
        if number % 2 == 0:
            forgetful = stage.send(
                start - minutes - 5,
                task,
                "buyer",
                "checker",
                allowed_next_action="Check the order",
                completed=["Drafted an order for a year's supply"],
            )
            stage.settle(start - minutes - 25, "reviewer", forgetful, "reject", reason="Order for one quarter only.")
        with stage.minutes_ago(start - minutes - 40):
            finishing.finish(get_task(stage.project, task), by=agent("buyer"), summary="The order is drafted.")
