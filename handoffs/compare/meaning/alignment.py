"""Lines up two readings: which tokens of each have a counterpart in the other, and which clauses take part."""

from copy import deepcopy
from functools import cached_property, lru_cache

from handoffs.compare.meaning import thesaurus
from handoffs.compare.meaning.markers import BY_CHARACTER
from handoffs.compare.meaning.reading import Clause, Kind, Reading, Token, read

# With at least this much of its shape kept, a statement was edited and not rewritten, so each new word is deliberate.
SMALL_EDIT = 0.7
Halves = tuple[list[Token], list[Token]]
# A clause with one of these can weaken the clause beside it, even if the two share no word.
_QUALIFYING = frozenset({"EXCEPT", "HEDGE", "VOID", "MAY", "BUT"})


class Side:
    """One statement, as it relates to the other."""

    def __init__(self, reading: Reading, partners: dict[Token, list[Token]], *, is_new: bool) -> None:
        self.reading, self.partners = reading, partners
        self.clauses = [clause for clause in reading.clauses if self._takes_part(clause, is_new)] or reading.clauses
        self.tokens = [token for clause in self.clauses for token in clause.tokens]
        self.markers = frozenset(marker for clause in self.clauses for marker in clause.markers)
        self.unmatched = [token for clause in self.clauses for token in clause.content if token not in partners]

    def _takes_part(self, clause: Clause, is_new: bool) -> bool:
        """A reason takes no part, and neither does something else that the new statement says beside the old."""
        matched = sum(token in self.partners for token in clause.content)
        if "REASON" in clause.markers:
            return bool(clause.markers & {"EXCEPT", "VOID"})
        if clause.markers & _QUALIFYING or not clause.content:
            return True
        if clause.is_aside:
            return matched * 2 > len(clause.content) or (not is_new and any(t.kind != "word" for t in clause.content))
        return not is_new or matched * 3 > len(clause.content) or matched > 1

    def marked(self, *markers: str) -> list[Token]:
        return [token for token in self.tokens if token.kind == "marker" and token.value in markers]

    def without_partner(self, *kinds: Kind) -> list[Token]:
        return [token for token in self.unmatched if token.kind in kinds]

    @cached_property
    def own_words(self) -> list[Token]:
        """The words that only this statement has, apart from those that say little."""
        return [token for token in self.without_partner("word", "code") if token.is_name or not is_light(token)]

    @cached_property
    def coverage(self) -> float:
        """The share of what this statement is about that the other has too."""
        content = [token for clause in self.clauses for token in clause.content]
        matched = sum(0.5 if is_light(token) else 1 for token in content if token in self.partners)
        missing = sum(not is_light(token) for token in self.unmatched)
        return matched / (matched + missing) if matched else 0.0


class Alignment:
    def __init__(self, old: Reading, new: Reading) -> None:
        new = deepcopy(new) if new is old else new
        partners: dict[Token, list[Token]] = {}
        _link(old.content, new.content, partners, exactly=True)
        # A word that has its twin is not also the synonym of another, or "read or delete" could pass for "read".
        _link([token for token in old.content if token not in partners], new.content, partners, exactly=False)
        _link(old.content, [token for token in new.content if token not in partners], partners, exactly=False)
        _link_initials(old, new, partners)
        _link_initials(new, old, partners)
        self.old, self.new = Side(old, partners, is_new=False), Side(new, partners, is_new=True)
        self.partners = partners
        self.is_english = old.language == new.language == "en"
        self.is_by_character = old.language in BY_CHARACTER

    @cached_property
    def opposites(self) -> list[tuple[Token, Token]]:
        olds, news = self.old.without_partner("word"), self.new.without_partner("word")
        return [(old, new) for old in olds for new in news if thesaurus.are_opposite(old.value, new.value)]

    @cached_property
    def same_shape(self) -> float:
        """How much of the two statements is the same words in the same order. A small edit scores near 1."""
        from rapidfuzz.distance import Indel

        def shape(side: Side) -> list[str]:
            return [token.value for token in side.tokens if token.kind != "pause"]

        return Indel.normalized_similarity(shape(self.old), shape(self.new))


@lru_cache(maxsize=256)
def aligned(old: str, new: str) -> Alignment:
    return Alignment(read(old), read(new))


def is_light(token: Token) -> bool:
    return token.kind == "word" and token.value in thesaurus.LIGHT


def around(clause: Clause, marker: str) -> Halves:
    """Return the content before and after a marker. If it opens the clause, what follows its comma comes before."""
    at = next(index for index, token in enumerate(clause.tokens) if token.kind == "marker" and token.value == marker)
    before, after = clause.tokens[:at], clause.tokens[at + 1 :]
    comma = next((index for index, token in enumerate(after) if token.kind == "pause"), len(after))
    if not any(token in clause.content for token in before):
        before, after = after[comma:], after[:comma]
    return [token for token in before if token in clause.content], [token for token in after if token in clause.content]


def _link(olds: list[Token], news: list[Token], partners: dict[Token, list[Token]], *, exactly: bool) -> None:
    for old in olds:
        for new in news:
            if _are_twins(old, new) if exactly else _are_alike(old, new):
                partners.setdefault(old, []).append(new)
                partners.setdefault(new, []).append(old)


def _are_twins(old: Token, new: Token) -> bool:
    if old.kind != new.kind:
        # A name may lose its backticks.
        return {old.kind, new.kind} == {"code", "word"} and old.text.strip("`").lower() == new.text.strip("`").lower()
    return old.value == new.value or (bool(old.measure) and old.measure == new.measure)


def _are_alike(old: Token, new: Token) -> bool:
    if old.kind == new.kind == "word":
        if old.is_name and new.is_name:
            return old.value.startswith(new.value) or new.value.startswith(old.value)
        return thesaurus.are_alike(old.value, new.value)
    if old.kind == new.kind == "number":
        # "From 2 to 4 pm" has a bare hour, and a price may gain or lose its last zero.
        bare, other = sorted((old.value, new.value), key=len)
        is_hour = bare.isdigit() and len(bare) < 3 and other in (f"{bare}:00", f"{int(bare) + 12}:00")
        return (
            is_hour
            or ({old.value, new.value} == {"0.5", "50"} and "half" in (old.text + new.text).lower())
            or ("." in bare and other == f"{bare}0" and len(bare.partition(".")[2]) == 1 and bare[0] == "0")
        )
    return old.kind == new.kind == "unit" and {old.value, new.value} in ({"pound", "lb"}, {"pound", "gbp"})


def _link_initials(short: Reading, long: Reading, partners: dict[Token, list[Token]]) -> None:
    """Link an abbreviation such as PO with the words that it stands for."""
    for token in short.content:
        letters = token.text.removesuffix("s").lower()
        if token not in partners and token.text[:2].isupper() and 1 < len(letters) < 6:
            initials = "".join(each.text[0].lower()[0] for each in long.content)
            for word in long.content[at : at + len(letters)] if (at := initials.find(letters)) >= 0 else ():
                partners.setdefault(token, []).append(word)
                partners.setdefault(word, []).append(token)
