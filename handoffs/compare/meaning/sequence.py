"""Finds steps, directions and roles that have changed places."""

from collections.abc import Iterator
from itertools import pairwise

from handoffs.compare.meaning.alignment import SMALL_EDIT, Alignment, Halves, Side, around
from handoffs.compare.meaning.kinds import Difference, difference, texts
from handoffs.compare.meaning.reading import Clause, Token


def order(pair: Alignment) -> Iterator[Difference]:
    markers = ("BEFORE", "AFTER", "UNTIL", "THEN", "FIRST")
    if pair.is_by_character:
        # These languages put the marker after its step, so only a plain swap of the marker is recognised.
        sides = {side.markers & {"BEFORE", "AFTER"} for side in (pair.old, pair.new)}
        is_swapped = sides == {frozenset({"BEFORE"}), frozenset({"AFTER"})} and pair.same_shape >= SMALL_EDIT
    else:
        is_swapped = _are_crossed(_steps(pair.old), _steps(pair.new), pair)
    if is_swapped:
        yield difference("order", pair.old.marked(*markers), pair.new.marked(*markers))
        return
    ends = _ends(pair.old), _ends(pair.new)
    is_reversed = any(map(all, ends)) and _are_crossed(*ends, pair)
    if tokens := [*ends[0][0], *ends[0][1]] if is_reversed else _swapped_roles(pair):
        yield difference("order", tokens, [partner for token in tokens for partner in pair.partners.get(token, ())])


def _steps(side: Side) -> Halves:
    """Return what must come first, and what comes after it."""
    for clause in side.clauses:
        for marker in ("BEFORE", "AFTER", "UNTIL"):
            if marker in clause.markers:
                main, other = around(clause, marker)
                is_main_first = (marker != "AFTER") != ("NOT" in clause.markers)
                if marker == "UNTIL" and "NOT" not in clause.markers:
                    return [], []
                return (main, other) if is_main_first else (other, main)
    whole = Clause(side.tokens)
    if "THEN" in whole.markers and (halves := around(whole, "THEN"))[1]:
        return halves
    if whole.markers & {"FIRST", "THEN"} and "AND" in whole.markers:
        return around(whole, "AND")
    return [], []


def _ends(side: Side) -> Halves:
    """Return the word after "from", and the word after "to"."""
    steps = list(pairwise(side.tokens))
    source, target = ([then for token, then in steps if token.value == marker] for marker in ("FROM", "TO"))
    return source, target


def _are_crossed(old: Halves, new: Halves, pair: Alignment) -> bool:
    def shared(olds: list[Token], news: list[Token]) -> int:
        return sum(any(partner in news for partner in pair.partners.get(token, ())) for token in olds)

    return shared(old[0], new[1]) + shared(old[1], new[0]) > shared(old[0], new[0]) + shared(old[1], new[1])


def _swapped_roles(pair: Alignment) -> list[Token]:
    """Find two words that have changed places, as in "A pays B", with no passive to make up for it."""
    old, new = pair.old.tokens, pair.new.tokens
    moved = [at for at, (one, other) in enumerate(zip(old, new, strict=False)) if one.value != other.value]
    if len(old) != len(new) or len(moved) != 2 or not pair.is_english:
        return []
    first, second = moved
    middle = texts(old[first + 1 : second])
    is_list = old[first + 1].value in ("AND", "OR", ",")
    is_swap = (old[first].value, old[second].value) == (new[second].value, new[first].value)
    return (
        [old[first], old[second]] if is_swap and not is_list and middle == texts(new[first + 1 : second]) != [] else []
    )
