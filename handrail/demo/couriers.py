"""Small requests that are always approved, which suggest a rule, and a new rule whose spot checks have begun."""

from decisions.lifecycle import operations
from decisions.spot_checks.marking import mark
from decisions.tasks import finishing
from handoffs.db.lookups import get_task
from handrail.demo.stage import DAY, HOUR, Stage, agent

_FARES = ((18, 42, 27, 55, 33), (24, 12, 48, 39, 21), (57, 30, 16, 44, 36), (26, 51, 14, 35, 310), (22, 46))
_PARTS = ("drive belt", "door seal", "fuse box")


def bookings(stage: Stage) -> None:
    for day, fares in enumerate(_FARES):
        task, start = f"SHIP-{day + 1}", 3 * DAY - day * 10 * HOUR
        for number, fare in enumerate(fares):
            arguments = {"shipment_id": f"SH-{410 + 10 * day + number}", "amount": fare, "currency": "EUR"}
            fields = {"kind": "action", "goal": "Send out the samples", "tool": "book_courier"}
            asked = stage.send(start - 10 * number, task, "dispatcher", arguments=arguments, **fields)
            stage.settle(start - 10 * number - 4, "reviewer", asked, "approve")
            with stage.minutes_ago(start - 10 * number - 5):
                operations.start(asked, arguments, by=agent("dispatcher"))
                operations.report(asked, 1, "succeeded", {"booking": f"B-{asked.seq}"}, by=agent("dispatcher"))
        with stage.minutes_ago(start - HOUR):
            finishing.finish(get_task(stage.project, task), by=agent("dispatcher"), summary="The couriers are booked.")


def reservations(stage: Stage) -> None:
    fields = {"kind": "action", "goal": "Reserve parts for the loading dock's repair", "tool": "reserve_stock"}
    first, *_ = [
        stage.send(5 * HOUR - number, "STOCK-1", "stock-keeper", arguments={"part": part, "quantity": 2}, **fields)
        for number, part in enumerate(_PARTS)
    ]
    with stage.minutes_ago(4 * HOUR):
        mark(first.spot_check, "right", by=stage.people["reviewer"])
