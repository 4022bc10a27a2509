"""Decides which of a webhook's deliveries may be under way at the same time.

A webhook that keeps up gets one request at a time, in order. One that has fallen behind gets several, of different
tasks, so that each task's events still arrive in order.
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from datetime import timedelta

BEHIND = timedelta(seconds=1)  # A webhook is behind once a delivery has waited this long for its turn.
MOST_AT_ONCE = 16
# A task with more events waiting than this loses its order, since it could not catch up one request at a time.
LONGEST_IN_ORDER = 20
LOOK_AHEAD = MOST_AT_ONCE * (LONGEST_IN_ORDER + 1)


def most_to_start(*, under_way: int, answered: int) -> int:
    """Each answer makes room for two requests. A receiver that stops answering is therefore sent no more."""
    return min(max(2 * answered, 0 if under_way else 1), MOST_AT_ONCE - under_way)


def side_by_side(waiting: Sequence[tuple[int, int | None]], busy_tasks: Iterable[int | None]) -> list[int]:
    """Take each waiting delivery's id and task, oldest first. Return the ids of those that may start now."""
    counts, taken, chosen = Counter(task for _, task in waiting), set(busy_tasks), []
    for delivery, task in waiting:
        if task is None or task not in taken or counts[task] > LONGEST_IN_ORDER:
            chosen.append(delivery)
        taken.add(task)
    return chosen
