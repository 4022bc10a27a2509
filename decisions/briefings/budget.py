"""Trims a briefing to a number of characters, and records what was left out."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Callable
from dataclasses import replace

from decisions.briefings.model import Briefing, Item, Priority
from handoffs.parsing.vocabulary.prohibitions import prohibitions_in
from handoffs.text import shorten

_LONGEST_PROHIBITION = 400
_MOST_NAMED = 6
_AGENTS_WORDS = ("left_off", "handed_over", "reports", "planned")
_IN_WORDS = {Priority.PROHIBITED: "prohibition", Priority.CLAIMED: "unreviewed constraint or decision"}


def fit(briefing: Briefing, render: Callable[[Briefing], str], max_chars: int) -> str:
    if len(whole := render(briefing)) <= max_chars:
        return whole
    items = [_shortened(_ranked(item), max(200, max_chars // 6)) for item in briefing.items]
    ranks = _ranks(items, room=max_chars // 2)
    # Drop items in this order: those too long ever to fit, then the lowest rank, and within a rank the oldest.
    order = sorted(
        (index for index, item in enumerate(items) if item.worth < Priority.KEPT),
        key=lambda n: (len(items[n].text) < max_chars, ranks[n], items[n].worth, _age(items[n], n)),
    )

    def without(count: int) -> Briefing:
        gone = set(order[:count])
        return replace(
            briefing,
            items=[item for n, item in enumerate(items) if n not in gone],
            left_out=briefing.left_out + Counter(items[index].section for index in order[:count]),
            left_out_includes=_in_words([items[index] for index in sorted(gone)], room=max_chars // 10),
        )

    def fits(count: int) -> bool:
        return len(render(without(count))) <= max_chars

    # If the items that are never dropped already exceed the budget, skip the search, since each step renders them
    # again.
    is_hopeless = sum(len(item.text) for item in items if item.worth >= Priority.KEPT) > max_chars
    fewest = len(order) if is_hopeless else bisect_left(range(len(order)), True, key=fits)
    for fitted in (without(fewest), replace(without(fewest), left_out_includes=[])):
        if len(text := render(fitted)) <= max_chars:
            return text
    return render(replace(without(fewest), over_budget=True))


def _ranked(item: Item) -> Item:
    """Raise the priority of an agent's statement if it forbids something."""
    may_forbid = item.section in _AGENTS_WORDS and len(item.text) <= _LONGEST_PROHIBITION
    return replace(item, priority=Priority.PROHIBITED) if may_forbid and any(prohibitions_in(item.text)) else item


def _ranks(items: list[Item], *, room: int) -> list[float]:
    """Return each item's rank, which is its priority with one exception.

    Agents' prohibitions and decisions outrank people's words only until they fill `room`. Otherwise one long note,
    which nobody has reviewed, could push out a person's answer or the goal.
    """
    ranks: list[float] = [item.worth for item in items]
    for priority in _IN_WORDS:
        for index in (index for index, item in enumerate(items) if item.worth == priority):
            room -= len(items[index].text) + 60  # with its label, author and date
            ranks[index] = priority if room >= 0 else Priority.PEOPLE - 0.5
    return ranks


def _in_words(gone: list[Item], *, room: int) -> list[str]:
    """Count the prohibitions and decisions that were left out, and name as many sections as there is room for."""
    counts = Counter(item.worth for item in gone)
    said = [f"{kind} ({counts[priority]})" for priority, kind in _IN_WORDS.items() if counts[priority]]
    for name in [shorten(item.name, 40) for item in gone if item.name][:_MOST_NAMED]:
        room -= len(name) + 4
        said += [name] if room >= 0 else []
    return said


def _age(item: Item, position: int) -> tuple[float, int]:
    """Return a sort key that drops timestamped items oldest first, and other items from the end of their list."""
    is_listed = item.worth in _IN_WORDS  # a note lists its most important ones first
    return (item.at.timestamp(), -position if is_listed else position) if item.at else (0, -position)


def _shortened(item: Item, length: int) -> Item:
    """Truncate a long item so that it cannot crowd out the others.

    People's words and prohibitions are included whole or not at all.
    """
    if (item.worth >= Priority.PEOPLE and item.worth != Priority.CLAIMED) or len(item.text) <= length:
        return item
    return replace(item, text=item.text[:length], facts={**item.facts, "cut": len(item.text) - length})
