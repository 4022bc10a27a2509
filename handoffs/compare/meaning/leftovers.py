"""Judges the words that only one of two statements has."""

from collections.abc import Iterator
from itertools import groupby, pairwise

from handoffs.compare.meaning import thesaurus
from handoffs.compare.meaning.alignment import SMALL_EDIT, Alignment, Halves, Side
from handoffs.compare.meaning.kinds import Difference, difference
from handoffs.compare.meaning.reading import Token

LEAST_COVERAGE = 0.5
VERY_SMALL_EDIT = 0.8
_OPPOSITE_PARTICLES = [
    frozenset(both.split("/"))
    for both in ("on/off", "up/down", "in/out", "for/against", "to/from", "inside/outside", "one/all", "first/last")
]
_EMPTY = frozenset(
    map(thesaurus.root, ("specific", "particular", "actual", "given", "relevant", "get", "stay", "remain"))
)


def alternatives(pair: Alignment) -> Iterator[Difference]:
    for old in pair.old.without_partner("word"):
        for new in pair.new.without_partner("word"):
            if thesaurus.are_alternatives(old.value, new.value):
                yield difference("words", [old], [new])
                return


def other_words(pair: Alignment) -> Iterator[Difference]:
    """Unknown synonyms are likely in a statement that was rewritten, and unlikely in one that was edited."""
    old, new = pair.old, pair.new
    opposed = {token for both in pair.opposites for token in both}
    lost, added = ([token for token in side.own_words if token not in opposed] for side in (old, new))
    if not (lost or added):
        return
    least = LEAST_COVERAGE if pair.is_english else LEAST_COVERAGE / 2
    if lost and (max(old.coverage, new.coverage * bool(added)) < least or old.coverage < least / 2):
        yield difference("words", lost, added)
    elif swap := replaced(pair, lost, added):
        yield difference("words", *swap)
    elif lost and added:
        if pair.is_english and pair.same_shape >= VERY_SMALL_EDIT:
            yield difference("words", lost, added)
    elif listed_items(old) or listed_items(new) or _limits_the_scope(pair, lost or added) or _loses_a_clause(old):
        yield difference("scope", lost, added)


def _loses_a_clause(old: Side) -> bool:
    return any(len(clause.content) > 1 and set(clause.content) <= set(old.unmatched) for clause in old.clauses)


def one_edit(pair: Alignment) -> Iterator[Difference]:
    """If nearly every word is kept, then even a small word that was put in, taken out or replaced was meant."""
    from rapidfuzz.distance import Levenshtein

    old, new = pair.old.reading.words, pair.new.reading.words
    if not pair.is_english or Levenshtein.distance(old, new, score_cutoff=2) > min(2, len(old) // 3):
        return
    lost, added = [word for word in old if word not in new], [word for word in new if word not in old]
    if any(both & {*lost} and both & {*added} for both in _OPPOSITE_PARTICLES):
        yield Difference("negation", lost, added)
    elif added == ["only"] and not lost and "IF" in pair.new.markers:
        yield Difference("scope", lost, added)
    elif words := [token for side in (pair.old, pair.new) for token in side.unmatched if _describes(token, side, pair)]:
        yield difference(
            "scope", *([token for token in words if token in side.tokens] for side in (pair.old, pair.new))
        )


def _describes(token: Token, side: Side, pair: Alignment) -> bool:
    """Whether a word stands before one that both statements have, as an adjective does."""
    following = side.tokens[side.tokens.index(token) + 1 :][:1]
    is_empty = token.value in _EMPTY or token.text.endswith("ly")
    return (
        token.kind == "word"
        and not is_empty
        and token not in _openers(pair)
        and any(each in pair.partners for each in following)
    )


def listed_items(side: Side) -> list[Token]:
    """Find its own words that "and" or "or" adds to a list, as "sea" in "by air or sea"."""
    triples = zip(side.tokens, side.tokens[1:], side.tokens[2:], strict=False)
    return [
        item
        for last, link, item in triples
        if link.value in ("AND", "OR") and last in side.partners and item in side.own_words
    ]


def _limits_the_scope(pair: Alignment, words: list[Token]) -> bool:
    """Whether words that only one statement has can make it wider or narrower. A clause's opening verb cannot."""
    if pair.same_shape < SMALL_EDIT:
        return False
    if pair.is_by_character:
        return any(len(run) > 1 for side in (pair.old, pair.new) for run in _runs(side, words))
    return any(token not in _openers(pair) and not token.text.endswith("ly") for token in words)


def replaced(pair: Alignment, lost: list[Token], added: list[Token]) -> Halves | None:
    """Find words that others have replaced in the same place, as "billing" in "the billing module"."""
    before = {token: last for side in (pair.old, pair.new) for last, token in pairwise([None, *side.tokens])}
    after = {token: then for side in (pair.old, pair.new) for token, then in pairwise([*side.tokens, None])}

    def agree(one: Token | None, other: Token | None) -> bool:
        if one is None or other is None:
            return one is other
        return other in pair.partners.get(one, ()) or (one.kind == "marker" and one.value == other.value)

    for old in _runs(pair.old, lost):
        for new in _runs(pair.new, added):
            if pair.is_by_character and min(len(old), len(new)) < 2:
                continue
            next_word = after[old[-1]]
            follows, precedes = agree(before[old[0]], before[new[0]]), agree(next_word, after[new[-1]])
            is_verb = bool({old[0], new[0]} & _openers(pair))
            describes_the_same = pair.is_english and precedes and next_word in pair.partners and not is_verb
            if describes_the_same or (follows and precedes and (pair.same_shape >= SMALL_EDIT or not is_verb)):
                return old, new
    return None


def _runs(side: Side, words: list[Token]) -> list[list[Token]]:
    """Group those of the words that stand side by side."""
    return [list(run) for is_among, run in groupby(side.tokens, key=words.__contains__) if is_among]


def _openers(pair: Alignment) -> set[Token]:
    return {clause.content[0] for side in (pair.old, pair.new) for clause in side.clauses if clause.content}
