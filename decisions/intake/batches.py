"""Submit several handoffs under one lock. Each is judged as if it had come alone, and a refusal undoes only its own."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from typing import TypeVar

from decisions.intake import loading
from decisions.intake.screening import Prepared
from decisions.intake.submission import submit
from handoffs.actors import Actor
from handoffs.db.transaction import UnitOfWork, next_write, separate_write
from handoffs.errors import Refused
from handoffs.models import Handoff
from handoffs.text import fold

Result = TypeVar("Result")


def submit_each(
    items: Sequence[Prepared], *, by: Actor, log: UnitOfWork, describe: Callable[[Handoff, bool], Result]
) -> list[Result | Refused]:
    """Return, for each item, its refusal or what `describe` makes of the handoff and of whether it is new.

    `describe` is called at once, because a later item may change the handoff or its card.
    """
    # Refusals are rare, and a savepoint for each item is slow. So first try them all with one.
    with suppress(Refused), separate_write(log):
        return [describe(*submitted) for submitted in _together(items, by, log)]

    def alone(item: Prepared) -> Result | Refused:
        try:
            with separate_write(log):
                submitted = submit(log.project, item, by=by)
        except Refused as refusal:
            return refusal
        return describe(*submitted)

    return [alone(item) for item in items]


def _together(items: Sequence[Prepared], by: Actor, log: UnitOfWork) -> Iterator[tuple[Handoff, bool]]:
    context = loading.context_of_all([item.screened.document for item in items], by=by, log=log)
    # The context does not hold for a task that an earlier item has loaded, or for a handoff that names no task.
    outdated = {""}
    for item in items:
        is_fresh = fold(item.screened.document.task_ref) not in outdated
        with next_write(log) as own:
            submitted = submit(log.project, item, by=by, context=context if is_fresh else None)
        outdated.update(task.folded_ref for task in own.tasks)
        yield submitted
