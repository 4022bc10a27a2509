"""A pause from last week, which held one request until it was lifted."""

from decisions.pauses import setting
from decisions.tasks import finishing
from handoffs.db.lookups import get_task
from handrail.demo.stage import DAY, Stage, agent


def stale_price_list(stage: Stage) -> None:
    task, start, reviewer = "ORD-9", 6 * DAY, stage.people["reviewer"]
    with stage.minutes_ago(start):
        reason = "It is quoting from last year's price list."
        pause, _ = setting.set_pause(stage.project, by=reviewer, agent="price-checker", reason=reason)
    asked = {"goal": "Reorder toner", "allowed_next_action": "Check the price of toner"}
    stage.send(start - 5, task, "buyer", "price-checker", kind="delegation", **asked)
    with stage.minutes_ago(start - 25):
        setting.lift_pause(stage.project, pause.id, by=reviewer)
    stage.send(start - 27, task, "price-checker", kind="return", summary="€61 a cartridge, from this year's list.")
    with stage.minutes_ago(start - 30):
        finishing.finish(get_task(stage.project, task), by=agent("buyer"), summary="The order is drafted.")
