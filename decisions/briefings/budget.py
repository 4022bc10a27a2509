"""Trims a briefing to a number of characters, and records what was left out."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Callable
from dataclasses import replace

from decisions.briefings.model import Briefing, Item, Priority


def fit(briefing: Briefing, render: Callable[[Briefing], str], max_chars: int) -> str:
    if len(whole := render(briefing)) <= max_chars:
        return whole
    items = [_shortened(item, max(200, max_chars // 6)) for item in briefing.items]
    # Drop items in this order: those too long ever to fit, then the lowest priority, and within a priority the oldest.
    order = sorted(
        (index for index, item in enumerate(items) if item.worth < Priority.KEPT),
        key=lambda n: (len(items[n].text) < max_chars, items[n].worth, _age(items[n], n)),
    )

    def without(count: int) -> Briefing:
        gone = set(order[:count])
        left_out = briefing.left_out + Counter(items[index].section for index in order[:count])
        return replace(briefing, items=[item for n, item in enumerate(items) if n not in gone], left_out=left_out)

    def fits(count: int) -> bool:
        return len(render(without(count))) <= max_chars

    # If the items that are never dropped already exceed the budget, skip the search, since each step renders them
    # again.
    is_hopeless = sum(len(item.text) for item in items if item.worth >= Priority.KEPT) > max_chars
    fewest = len(order) if is_hopeless else bisect_left(range(len(order)), True, key=fits)
    text = render(without(fewest))
    return text if len(text) <= max_chars else render(replace(without(fewest), over_budget=True))


def _age(item: Item, position: int) -> tuple[float, int]:
    """Return a sort key that drops timestamped items oldest first, and other items from the end of their list."""
    return (item.at.timestamp(), position) if item.at else (0, -position)


def _shortened(item: Item, length: int) -> Item:
    """Truncate a long item so that it cannot crowd out the others. People's words are included whole or not at all."""
    if item.worth >= Priority.PEOPLE or len(item.text) <= length:
        return item
    return replace(item, text=item.text[:length], facts={**item.facts, "cut": len(item.text) - length})
