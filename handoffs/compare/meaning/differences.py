"""Asks what changed between a statement and its successor. If nothing did, the successor is a rewording."""

from collections.abc import Callable, Iterator
from functools import lru_cache
from itertools import pairwise

from handoffs.compare.meaning import thesaurus
from handoffs.compare.meaning.alignment import SMALL_EDIT, Alignment, Side, aligned, around, is_light
from handoffs.compare.meaning.kinds import Difference, difference, texts
from handoffs.compare.meaning.leftovers import alternatives, one_edit, other_words
from handoffs.compare.meaning.reading import Kind, Token
from handoffs.compare.meaning.sequence import order

_CONDITIONS = frozenset({"ONLY", "EXCEPT", "WITHOUT", "UNTIL", "IF", "BEFORE", "AFTER", "FIRST", "THEN"})


Check = Callable[[Alignment], Iterator[Difference]]


@lru_cache(maxsize=256)
def between(old: str, new: str) -> list[Difference]:
    """The result is shared between callers, so it must not be changed."""
    pair = aligned(old, new)
    return found_by(CERTAIN, pair) or found_by(LIKELY, pair)[:1]


def found_by(checks: tuple[Check, ...], pair: Alignment) -> list[Difference]:
    return [each for check in checks for each in check(pair)]


def quantities(pair: Alignment) -> Iterator[Difference]:
    kinds: tuple[Kind, ...] = ("number", "unit", "date")
    for kind in kinds:
        lost, added = pair.old.without_partner(kind), pair.new.without_partner(kind)
        # "One" comes and goes as an article does, and a unit is often implied.
        matters = kind != "unit" and any(token.value != "1" or kind == "date" for token in lost + added)
        if (lost and added) or matters:
            yield difference(kind, lost, added)


def names(pair: Alignment) -> Iterator[Difference]:
    lost, added = ([t for t in side.unmatched if t.kind == "code" or t.is_name] for side in (pair.old, pair.new))
    # A capital at the start of a sentence may be a name's.
    first_lost, first_added = ([t for t in side.tokens[:1] if t in side.own_words] for side in (pair.old, pair.new))
    is_swapped = (lost and (added or first_added)) or (added and first_lost and pair.same_shape >= SMALL_EDIT)
    if is_swapped or any(token.kind == "code" for token in lost + added):
        yield difference("name", lost or first_lost, added or first_added)


def code_names(pair: Alignment) -> Iterator[Difference]:
    """Like `names`, but only for paths and identifiers that were replaced, in which every letter counts."""
    if (lost := pair.old.without_partner("code")) and (added := pair.new.without_partner("code")):
        yield difference("name", lost, added)


def revocation(pair: Alignment) -> Iterator[Difference]:
    if "VOID" in pair.new.markers - pair.old.markers:
        yield difference("negation", [], pair.new.marked("VOID"))


def negation(pair: Alignment) -> Iterator[Difference]:
    old, new = pair.old, pair.new
    negations = old.marked("NOT", "WITHOUT", "INSTEAD"), new.marked("NOT", "WITHOUT", "INSTEAD")
    is_flipped, limits = _is_flipped(old, new) or _is_flipped(new, old), (_limit(old), _limit(new))
    if all(limits) and limits[0] != limits[1]:
        # "Must not exceed" is "at most", but "not until it exceeds" is "at least".
        if not is_flipped or (old.markers ^ new.markers) & {"UNTIL", "EXCEPT"}:
            yield difference("limit", old.marked("MAX", "MIN"), new.marked("MAX", "MIN"))
    elif is_flipped and all(limits) and not pair.opposites and not (old.markers | new.markers) & _CONDITIONS:
        yield difference("limit", *negations)
    elif is_flipped and not (pair.opposites or _is_said_the_other_way(old, new) or _is_said_the_other_way(new, old)):
        yield difference("negation", *negations)
    elif not is_flipped and pair.opposites and (pair.same_shape >= 0.5 or len(old.own_words) == 1):
        yield difference("negation", *map(list, zip(*pair.opposites, strict=True)))


def _is_flipped(side: Side, other: Side) -> bool:
    """Whether one of its clauses forbids what the other statement asks for, or the reverse."""
    denied = {token: clause.is_denied for clause in other.clauses for token in clause.content}
    for clause in side.clauses:
        votes = [
            all(denied[partner] != clause.is_denied for partner in partners)
            for token in clause.content
            if (partners := [partner for partner in side.partners.get(token, ()) if partner in denied])
        ]
        if sum(votes) * 2 > len(votes) >= min(2, len(clause.content), len(side.clauses)):
            return True
    return False


def _is_said_the_other_way(denying: Side, asking: Side) -> bool:
    """Whether a prohibition has become the requirement that means the same."""
    if "NOT" not in denying.markers:
        return False
    # "Not before the review" is "only after the review", and "never unless asked" is "only if asked".
    for condition in ("BEFORE", "UNTIL", "EXCEPT"):
        if condition in denying.markers - asking.markers and asking.markers & {*_CONDITIONS, "MUST"}:
            return True
    if "NOT" in asking.markers or ("MAY" in asking.markers and "ONLY" not in asking.markers):
        return False
    # "Do not cancel it" is "keep it running", and "no other shop" is "only this shop".
    keeps = any(token.value in thesaurus.KEEPING for token in asking.unmatched)
    insisting = {"ONLY", "MUST"} if asking.reading.language == "en" else {"ONLY"}
    if "MIN" in denying.markers and not asking.markers & {"MIN", "MAX"}:
        return True
    if any(token.value in thesaurus.FAILING for token in denying.unmatched):
        return True
    return bool(denying.without_partner("word")) and (keeps or bool(asking.markers & insisting and asking.own_words))


def _limit(side: Side) -> str:
    """Return MAX or MIN if the statement has numbers, and just one kind of limit or just one beside a number."""
    numbers = [at for at, token in enumerate(side.tokens) if token.kind in ("number", "date")]
    beside = {token.value for at in numbers for token in side.tokens[max(at - 1, 0) : at + 3]}
    limits = beside & {"MAX", "MIN"} or side.markers & {"MAX", "MIN"}
    return next(iter(limits)) if len(limits) == 1 and numbers else ""


def strength(pair: Alignment) -> Iterator[Difference]:
    old, new = pair.old, pair.new
    if ("HEDGE" in new.markers) != ("HEDGE" in old.markers) and not (old.markers & {"MAY", "SHOULD"} and _permits(old)):
        yield difference("strength", old.marked("MUST", "HEDGE"), new.marked("MUST", "HEDGE"))
    elif "MUST" in old.markers - new.markers and "SHOULD" in new.markers - old.markers and _says_must(old):
        yield difference("strength", old.marked("MUST"), new.marked("SHOULD"))
    elif _permits(new) and not _permits(old) and "HEDGE" not in old.markers:
        yield difference("strength", old.marked("MUST"), new.marked("MAY"))


def _says_must(side: Side) -> bool:
    return any(token.text.casefold() not in ("never", "always") for token in side.marked("MUST"))


def _permits(side: Side) -> bool:
    """Whether it gives a permission with no strings. "May not", "may only" and "may have at most" give none."""
    strings = {"NOT", "ONLY", "MAX", "AFTER", "MUST", "UNTIL", "FIRST"}
    return any("MAY" in clause.markers and not clause.markers & strings for clause in side.clauses)


def exceptions(pair: Alignment) -> Iterator[Difference]:
    old, new = pair.old, pair.new
    if "FOR_NOW" in new.markers - old.markers and not old.markers & _CONDITIONS:
        yield difference("exception", [], new.marked("FOR_NOW"))
    for side, other in ((new, old), (old, new)):
        if (
            "EXCEPT" in side.markers
            and not other.markers & {*_CONDITIONS, "BUT", "INSTEAD"}
            and _deny_alike(side, other)
        ):
            tokens = [*side.marked("EXCEPT"), *_new_condition(side, "EXCEPT")]
            yield difference("exception", *(([], tokens) if side is new else (tokens, [])))
            return
        for marker in ("EXCEPT", "IF", "BUT", "WITHOUT", "UNTIL"):
            if marker == "WITHOUT" and "NOT" in other.markers - side.markers:
                continue
            if marker in side.markers - other.markers and (words := _new_condition(side, marker)):
                tokens = [*side.marked(marker), *words]
                yield difference("exception", *(([], tokens) if side is new else (tokens, [])))
                return


def _deny_alike(side: Side, other: Side) -> bool:
    """Whether neither has a negation that the other lacks, which could be the exception in other words."""
    return len(side.marked("NOT")) == len(other.marked("NOT"))


def _new_condition(side: Side, marker: str) -> list[Token]:
    """Return the words that the marker brings in, if most of them are not in the other statement."""
    for clause in side.clauses:
        if marker in clause.markers:
            before, after = around(clause, marker)
            brought = [token for token in after or before if not is_light(token)]
            own = [token for token in brought if token not in side.partners]
            is_new = len(own) * 2 >= len(brought) if marker == "EXCEPT" else len(own) == len(brought)
            if is_new or (marker == "EXCEPT" and not side.markers & {"NOT", "ONLY"}):
                return own
    return []


def scope(pair: Alignment) -> Iterator[Difference]:
    old, new = pair.old, pair.new
    lost, added = old.markers - new.markers, new.markers - old.markers
    binding = {"MUST", "NOT", "MAX", "BEFORE", "FIRST", "THEN", "INSTEAD"}
    is_either = "ALL" in lost and "either" in texts(new.marked("OR")) and len(new.marked("OR")) == 1
    if "SOME" in added or ("SOME" in lost and "ALL" in added) or is_either:
        yield difference("scope", old.marked("ALL", "SOME"), new.marked("ALL", "SOME"))
    elif "ONLY" in lost and not added & binding and not new.markers & (binding - {"MUST"}) and not _keeps(new):
        yield difference("scope", old.marked("ONLY"), new.marked("ALL", "AND"))
    elif "ONLY" in added and new.own_words and ("ALL" in lost or not old.markers & {*binding, *_CONDITIONS}):
        yield difference("scope", old.marked("ALL"), [*new.marked("ONLY"), *new.own_words])
    elif "ALL" in added and (qualifiers := _replaced_by_all(pair)):
        yield difference("scope", qualifiers, new.marked("ALL"))
    elif {"AND", "OR"} <= lost | added and not {"AND", "OR"} <= lost and "NOT" not in old.markers | new.markers:
        yield difference("scope", old.marked("AND", "OR"), new.marked("AND", "OR"))


def _replaced_by_all(pair: Alignment) -> list[Token]:
    """Find a word that "all" has replaced, as when "paid plans" become "all plans". An opening verb is not one."""
    widened = {then for token, then in pairwise(pair.new.tokens) if token.value == "ALL"}
    verb = pair.old.tokens[:1] if pair.new.tokens[0].value != "ALL" else []
    return (
        [
            token
            for token, then in pairwise(pair.old.tokens)
            if token in pair.old.own_words and token not in verb and widened.intersection(pair.partners.get(then, ()))
        ]
        if not pair.new.own_words
        else []
    )


def _keeps(side: Side) -> bool:
    return any(token.value in thesaurus.KEEPING for token in side.unmatched)


# The first checks name what changed. The last only guesses from the words that are left over.
CERTAIN: tuple[Check, ...] = (quantities, names, revocation, negation, strength, exceptions, order, scope, alternatives)
LIKELY: tuple[Check, ...] = (other_words, one_edit)
