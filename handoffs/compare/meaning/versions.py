"""Which later statements are only versions of constraints that a task already has."""

from collections.abc import Collection, Sequence
from decimal import Decimal, InvalidOperation

from handoffs.compare.meaning.alignment import Alignment
from handoffs.compare.meaning.pairing import MOST_LOOKUPS, Successor, Successors

_RULES = frozenset({"NOT", "MUST", "ONLY", "MAX", "MIN"})
_CLEARLY_THE_SAME_SUBJECT = 0.5
# Beside a constraint that is repeated, a statement needs this much of its text to be taken for a version of it.
BESIDE = 0.25


def among(texts: Sequence[str], *, of: Sequence[str], binding: Collection[str], repeated: Collection[str]) -> set[str]:
    """Return the texts that reword a constraint in `of`, or that loosen or contradict one that is `binding`.

    A text that says anything more is never returned, since leaving it out would lose a constraint. `repeated` holds the
    constraints that came along with the texts. A text that is like one of those is more likely its sibling.
    """
    successors = Successors(texts)
    # For each text, the clauses that no known constraint accounts for.
    unexplained: dict[str, set[int]] = {}
    for known in sorted(of, key=lambda text: text in repeated)[:MOST_LOOKUPS] if texts else ():
        if (found := successors.of(known, least_overlap=BESIDE * (known in repeated))) is None:
            continue
        loosens = contradicts(found) if known in repeated else not _adds_a_restriction(found)
        if not found.differences or (known in binding and loosens):
            extra = _further_rules(found)
            for text in found.texts:
                unexplained[text] = unexplained.get(text, extra) & extra
    return {text for text, extra in unexplained.items() if not extra}


def contradicts(found: Successor) -> bool:
    """Whether a statement is about the very same thing as an earlier one, and denies it or loosens it."""
    kinds = {difference.what for difference in found.differences}
    if len(kinds) != 1 or found.pair.old.own_words or _adds_a_restriction(found):
        return False
    if kinds == {"number"}:
        return bool(found.pair.old.markers & {"MAX", "MIN"})
    return kinds <= {"exception", "strength"} or (kinds == {"negation"} and not found.pair.new.own_words)


def _further_rules(found: Successor) -> set[int]:
    """Return the positions of the new statement's clauses that say something of their own."""
    pair = found.pair
    if len(pair.new.own_words) > 1 and not pair.old.own_words and not found.differences:
        return set(range(len(pair.new.reading.clauses)))
    return {
        position
        for position, clause in enumerate(pair.new.reading.clauses)
        if clause not in pair.new.clauses
        and not clause.is_aside
        and (clause.markers & _RULES or len(clause.content) > 1)
    }


def _adds_a_restriction(found: Successor) -> bool:
    """Whether a changed version can hold beside the first, and asks for more than it."""
    pair, kinds = found.pair, {difference.what for difference in found.differences}
    if kinds & {"negation", "exception", "limit", "order"} or "HEDGE" in pair.new.markers - pair.old.markers:
        return False
    if min(pair.old.coverage, pair.new.coverage) < _CLEARLY_THE_SAME_SUBJECT:
        return True
    if kinds == {"number"} and len(limits := pair.old.markers & {"MAX", "MIN"}) == 1:
        return _is_tighter(pair, is_upper=("MAX" in limits) != ("NOT" in pair.old.markers))
    if kinds <= {"strength"} or "ONLY" in pair.old.markers:
        return False
    # Forbidding another thing does not allow the first, and neither does asking for more.
    forbids = all(side.clauses and side.clauses[0].is_denied for side in (pair.old, pair.new))
    is_narrower = kinds == {"scope"} and not pair.old.own_words
    return (forbids and not is_narrower and not pair.old.markers & {"MAX", "MIN"}) or (is_narrower and not forbids)


def _is_tighter(pair: Alignment, *, is_upper: bool) -> bool:
    try:
        [old], [new] = (
            [Decimal(token.value) for token in side.without_partner("number")] for side in (pair.old, pair.new)
        )
    except (ValueError, InvalidOperation):
        return True
    return new < old if is_upper else new > old
