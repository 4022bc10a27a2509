"""Decides whether two statements, such as constraints, say the same thing.

Missing a real change is worse than flagging a rewording, so sameness is never decided by a score. Two statements are
the same only if they have the same terms, in the same order or in one that is known to mean the same.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property, lru_cache
from itertools import accumulate, islice, pairwise

from handoffs.compare.clauses import arranged, clauses, sentences
from handoffs.compare.tokens import (
    BE,
    BOUNDS,
    LINKS,
    MAX,
    MIN,
    NOT,
    PAST,
    PAUSE,
    is_number,
    is_typo,
    may_hold_typo,
    plain,
    read_terms,
    tidy,
)
from handoffs.text import words

Signature = tuple[str, ...]

# The most candidates that a search tries when a direct lookup fails.
_CANDIDATES = 32
# Comparisons run under the project's write lock, so text beyond these limits is only compared word for word.
_LONGEST = 4000
MOST_READ = 100_000  # total `weight`, both of the statements in a `Statements` and of its lookups
_NEGATIONS = frozenset(plain(read_terms("not without neither nor except excluding avoid instead rather")))
_DOUBTS = _NEGATIONS | frozenset(plain(read_terms("or maybe perhaps whether unsure wrong inte nicht 不 没 或")))
_OPPOSITES = {MAX: {MIN, ">"}, "<": {MIN, ">"}, MIN: {MAX, "<"}, ">": {MAX, "<"}}
_TRUTHS = {"yes": True, "true": True, "no": False, "false": False}


class _Statement:
    def __init__(self, text: str, *, exact: bool = False) -> None:
        self.text = text
        self.exact = exact or len(text) > _LONGEST

    @cached_property
    def terms(self) -> list[str]:
        return self.text.casefold().split() if self.exact else read_terms(self.text)

    @cached_property
    def parts(self) -> list["_Statement"]:
        """The statement's sentences or, if it is one sentence, the clauses that are true on their own."""
        if self.exact:
            return []
        return [_Statement(part) for part in dict.fromkeys(self._cut[0]) if len(part) < len(self._tidy)]

    @cached_property
    def leaves(self) -> list["_Statement"]:
        """The smallest parts that together say everything that the statement does."""
        if not (self.parts and self._cut[1]):
            return [self]
        return [leaf for part in self.parts for leaf in part.leaves]

    @cached_property
    def signatures(self) -> list[Signature]:
        if self.exact:
            return [(" ".join(self.terms) + "\n",)]
        flat = tuple(plain(self.terms))
        if not flat:
            return [tuple(words(self.text)) or ("".join(self.text.split()),)]
        # "Ann is notified" can lose its "is", but is never "Ann notifies".
        signatures = [tuple(term for term in self.terms if term not in (BE, PAUSE))]
        if not (BE in self.terms and PAST in self.terms):
            signatures.append(flat)
        ordered = sorted(arranged(leaf.terms) for leaf in self.leaves)
        signatures.append(tuple(term for clause in ordered for term in (PAUSE, *clause))[1:])
        return list(dict.fromkeys(signatures))

    @cached_property
    def content(self) -> frozenset[str]:
        return frozenset(plain(self.terms)) - LINKS - {NOT}

    @cached_property
    def label(self) -> Signature:
        """The name in `name: value`."""
        name, colon, _ = self.text[:80].partition(": ")
        return tuple(read_terms(name)) if colon else ()

    def carried(self) -> Iterator["_Statement"]:
        for part in self.parts:
            yield part
            yield from part.carried()

    def same_as(self, other: "_Statement") -> bool:
        return any(_alike(mine, theirs) for mine in self.signatures for theirs in other.signatures)

    @cached_property
    def _tidy(self) -> str:
        return tidy(self.text)

    @cached_property
    def _cut(self) -> tuple[list[str], bool]:
        found = sentences(self._tidy)
        return (found, True) if len(found) > 1 else clauses(self._tidy)


_parsed = lru_cache(maxsize=256)(_Statement)


def _statement(text: str, *, exact: bool = False) -> _Statement:
    """One write looks up the same few statements several times, so short ones are parsed once."""
    return _Statement(text, exact=exact) if exact or len(text) > 300 else _parsed(text)


def _alike(first: Signature, second: Signature) -> bool:
    return len(first) == len(second) and all(a == b or is_typo(a, b) for a, b in zip(first, second, strict=True))


def _outline(signature: Signature) -> Signature:
    """Reduce a signature to the parts that a tolerated typo cannot change."""
    return tuple(term[0] if may_hold_typo(term) else term for term in signature)


def weight(text: str) -> int:
    """Return the cost of parsing a text, in characters, including a fixed cost for even the shortest."""
    return min(len(text), _LONGEST) + 40


def same(a: str, b: str) -> bool:
    return a == b or _statement(a).same_as(_statement(b))


class Statements:
    """An index of statements. The time of a lookup does not grow with their number."""

    def __init__(self, statements: Iterable[str]) -> None:
        # Most statements are passed on unchanged, so none is parsed until a lookup needs it.
        texts = list(statements)
        read = accumulate(map(weight, texts))
        self._statements = [_statement(text, exact=size > MOST_READ) for text, size in zip(texts, read, strict=True)]
        self._looked_up = 0
        self._verbatim: dict[str, int] = {}
        for index, statement in enumerate(self._statements):
            self._verbatim.setdefault(statement.text, index)

    def find(self, text: str) -> int | None:
        """Return the index of a statement that is the same as `text` or contains all of it, or None."""
        if text in self._verbatim:
            return self._verbatim[text]
        self._looked_up += weight(text)
        wanted = _statement(text, exact=self._looked_up > MOST_READ)
        if holders := self._holding(wanted):
            return next(iter(holders[0]))
        if len(wanted.leaves) < 2:
            return None
        each = [self._holding(leaf) for leaf in wanted.leaves]
        rarest = min(each, key=lambda holders: sum(map(len, holders)))
        for index in islice((index for holder in rarest for index in holder), _CANDIDATES):
            if all(any(index in holder for holder in holders) for holders in each):
                return index
        return None

    def nearest(self, text: str) -> int | None:
        """Return the index of the statement that is most likely a changed version of `text`, or None."""
        wanted = _Statement(text)
        shared: Counter[int] = Counter()
        postings = (self._postings[term] for term in sorted(wanted.content) if term in self._postings)
        for posting in sorted(postings, key=len)[:8]:
            # Counting only the start of a long list would favour the first statements.
            if len(posting) <= _CANDIDATES * 4 or len(shared) < 2:
                shared.update(posting[: _CANDIDATES * 4])
        scored = [(_closeness(wanted, self._statements[index]), -index) for index, _ in shared.most_common(_CANDIDATES)]
        for score, index in sorted(scored, reverse=True):
            if score > 0.5 and not wanted.same_as(self._statements[-index]):
                return -index
        return None

    @cached_property
    def _holders(self) -> dict[Signature, dict[int, None]]:
        """Maps each signature to an ordered set of indexes: statements that equal it, then those that contain it."""
        holders: dict[Signature, dict[int, None]] = defaultdict(dict)
        parts = [(index, part) for index, statement in enumerate(self._statements) for part in statement.carried()]
        for index, statement in [*enumerate(self._statements), *parts]:
            for signature in statement.signatures:
                holders[signature][index] = None
        return holders

    @cached_property
    def _outlines(self) -> dict[Signature, list[Signature]]:
        outlines = defaultdict(list)
        for signature in self._holders:
            outlines[_outline(signature)].append(signature)
        return outlines

    def _holding(self, wanted: _Statement) -> list[dict[int, None]]:
        return [self._holders[signature] for signature in wanted.signatures if signature in self._holders] or [
            self._holders[other]
            for signature in wanted.signatures
            for other in self._outlines.get(_outline(signature), [])[:_CANDIDATES]
            if _alike(signature, other)
        ]

    @cached_property
    def _postings(self) -> dict[str, list[int]]:
        postings = defaultdict(list)
        for index, statement in enumerate(self._statements):
            for term in statement.content:
                postings[term].append(index)
        return postings


def _closeness(old: _Statement, new: _Statement) -> float:
    shared = len(old.content & new.content)
    score = 2 * shared / (len(old.content) + len(new.content))
    # A field with another value, or a rule with an exception added, may share few of its words.
    if (old.label and old.label == new.label) or shared == len(old.content) > 1:
        return 0.5 + score / 2
    return score


def holds(answer: str, value: str) -> bool:
    """Return whether an answer states this value, without denying it or offering it as one of several guesses."""
    answer, spelt = answer[: _LONGEST + len(value)], words(value)
    if len(spelt) == 1 and spelt[0] in _TRUTHS:
        said = [term for term in read_terms(answer) if term in _TRUTHS]
        return bool(said) and {_TRUTHS[term] for term in said} == {_TRUTHS[spelt[0]]} and not _denies_truth(answer)
    wanted = plain(read_terms(value))
    if not wanted:
        # A value such as "all" or "IS" is normally dropped as a filler word, so it must be the whole answer.
        return bool(value.strip()) and same(answer, value)
    if _states(read_terms(answer), wanted):
        return True
    return len(wanted) > 2 and Statements([answer]).find(value) is not None


def _denies_truth(answer: str) -> bool:
    terms = plain(read_terms(answer))
    return any(first in _DOUBTS and second in _TRUTHS for first, second in pairwise(terms))


def _states(terms: list[str], wanted: list[str]) -> bool:
    said: list[str] = []
    clause_of, starts = [], [0]
    for term, following in zip(terms, [*terms[1:], ""], strict=False):
        # "Sweden rather than Denmark" denies only Denmark; "Sweden, or Denmark" is still one guess.
        turns = term in ("but", "rather", "instead") or (term == "and" and following == NOT)
        if turns or (term == PAUSE and following != "or"):
            starts.append(len(said))
        if term not in (BE, PAUSE, PAST):
            said.append(term)
            clause_of.append(len(starts) - 1)
    starts.append(len(said))
    doubts = [0, *accumulate(term in _DOUBTS for term in said)]
    index_at = {offset: index for index, offset in enumerate(accumulate((len(term) + 1 for term in said), initial=0))}
    haystack, needle = f" {' '.join(said)} ", f" {' '.join(wanted)} "
    offset = haystack.find(needle)
    while offset >= 0:
        first = index_at[offset]
        last = first + len(wanted)
        around = doubts[starts[clause_of[last - 1] + 1]] - doubts[starts[clause_of[first]]]
        if around == doubts[last] - doubts[first] and not (first and said[first - 1] in ("<", ">")):
            return True
        offset = haystack.find(needle, offset + len(needle) - 1)
    return False


def resemblance(restated: str, original: str) -> float:
    """Return the share of the original's content words in the restatement, or 0 if a number or negation changed."""
    new, old = _Statement(restated), _Statement(original)
    if not old.content:
        return float(bool(original.strip()) and old.same_as(new))
    if old.same_as(new):
        return 1.0
    if any(is_number(term) for term in old.content - new.content):
        return 0.0
    old_counts, new_counts = _counts(old), _counts(new)
    if {thing for _, thing in old_counts - new_counts} & {thing for _, thing in new_counts - old_counts}:
        return 0.0
    if any(_OPPOSITES[bound] & (new.content - old.content) for bound in old.content & BOUNDS):
        return 0.0
    (old_heads, old_denied, old_stated), (new_heads, new_denied, new_stated) = _polarity(old), _polarity(new)
    if (old_heads and not new_heads) or old_heads & (new_stated - new_denied):
        return 0.0
    if new_heads & (old_stated - old_denied - new_stated):
        return 0.0
    return len(old.content & new.content) / len(old.content)


def _counts(statement: _Statement) -> set[tuple[str, str]]:
    """Return each number paired with the word for what it counts."""
    return {(a, b) for a, b in pairwise(statement.terms) if is_number(a) and b in statement.content}


def _polarity(statement: _Statement) -> tuple[set[str], set[str], set[str]]:
    """Return three sets: the words right after a negation, all negated words, and the words that are not negated."""
    heads, denied, stated = set[str](), set[str](), set[str]()
    negated = waiting = False
    for term in statement.terms:
        if term in _NEGATIONS:
            negated = waiting = True
        elif term in (PAUSE, "but"):
            negated = waiting = False
        elif term in statement.content:
            (denied if negated else stated).add(term)
            if waiting:
                heads.add(term)
                waiting = False
    return heads, denied, stated
