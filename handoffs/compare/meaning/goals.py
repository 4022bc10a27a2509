"""Whether a restated goal is still the same job. Agents restate goals far more freely than constraints."""

from collections.abc import Iterator

from handoffs.compare.meaning import differences, leftovers, sequence, thesaurus
from handoffs.compare.meaning.alignment import Alignment, aligned
from handoffs.compare.meaning.kinds import Difference, texts
from handoffs.compare.meaning.reading import LONGEST, Token

LEAST_COVERAGE = 0.4
# A goal that gains one of these has another outcome, however much else it keeps.
_OUTCOMES = """cancel delete disable close reject refund buy sell publish deploy hire fire dismiss suspend
    renegotiate decommission retire sue evict ban block downgrade postpone"""
OUTCOMES = frozenset(map(thesaurus.root, _OUTCOMES.split()))


def changes(old: str, new: str, *, is_part: bool = False) -> list[Difference]:
    """With `is_part`, the new goal may be any part of the job, as long as it is for the same order, name or path."""
    if max(len(old), len(new)) > LONGEST:
        return [Difference("words", [], [])]
    pair = aligned(old, new)
    # Detail may be left out or added, but not replaced.
    replaced = differences.found_by((differences.quantities, differences.names), pair)
    found = [each for each in replaced if each.before and each.after]
    if is_part:
        return found if pair.old.coverage >= LEAST_COVERAGE else []
    return found or differences.found_by((sequence.order, leftovers.alternatives, _another_job), pair)


def _another_job(pair: Alignment) -> Iterator[Difference]:
    old, new = pair.old, pair.new
    lost, added = old.own_words, new.own_words
    is_anchored = any(_identifies(token) and token in pair.partners for token in old.tokens)
    least = LEAST_COVERAGE if pair.is_english else LEAST_COVERAGE / 2
    if outcomes := [token for token in added if token.value in OUTCOMES]:
        yield Difference("words", texts(lost), texts(outcomes))
    elif max(old.coverage, new.coverage) < least and not (is_anchored and min(len(lost), len(added)) < 3):
        yield Difference("words", texts(lost), texts(added))
    elif swap := leftovers.replaced(pair, lost, added):
        yield Difference("words", texts(swap[0]), texts(swap[1]))
    elif "ALL" in new.markers - old.markers and (any(map(_identifies, old.unmatched)) or (lost and not added)):
        yield Difference("scope", texts(old.unmatched), texts(new.marked("ALL")))
    elif not lost and (more := leftovers.listed_items(new) or (added if "ONLY" in new.markers - old.markers else [])):
        yield Difference("scope", [], texts(more))
    elif "NOT" in old.markers ^ new.markers and not (lost or added):
        yield Difference("negation", texts(old.marked("NOT")), texts(new.marked("NOT")))


def _identifies(token: Token) -> bool:
    return token.kind in ("code", "number") or (token.kind == "word" and token.is_name)
