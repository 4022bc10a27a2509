"""English words that can stand for each other, words that exclude each other, and words that say little."""

from collections import defaultdict
from functools import lru_cache

from handoffs.compare.meaning.markers import lines_of
from handoffs.compare.tokens import stem

_BASES = dict(pair.split(":") for pair in " ".join(lines_of("irregular")).split())


@lru_cache(maxsize=8192)
def root(word: str) -> str:
    word = _BASES.get(word, word)
    if len(word) == 3 and word[2] == "s" and word[1] not in "aeiosu":
        return word[:2]
    return stem(word.replace("iz", "is"))[0].lower() if len(word) < 40 else word


def _entry(phrase: str) -> str:
    return "_".join(map(root, phrase.split("_")))


def _index(groups: list[list[str]]) -> dict[str, frozenset[int]]:
    found = defaultdict(set)
    for number, group in enumerate(groups):
        for word in group:
            found[_entry(word)].add(number)
    return {word: frozenset(numbers) for word, numbers in found.items()}


_GROUPS = [line.split() for line in lines_of("synonyms")]
_GROUPS_OF = _index(_GROUPS)
_HEADED = {group[0]: group for group in reversed(_GROUPS)}
_SIDES_OF = _index(
    [
        [each for word in side.split() for each in _HEADED.get(word, [word])]
        for line in lines_of("opposites")
        for side in line.split("|")
    ]
)
_MEMBERS = [(row, member) for row, line in enumerate(lines_of("alternatives")) for member in line.split()]
_MEMBERS_OF = _index([member.split("/") for _, member in _MEMBERS])
_NONE = frozenset[int]()
_UNDOING = ("un", "non", "in", "im", "dis", "de", "ir")

LIGHT = frozenset(map(_entry, " ".join(lines_of("light")).split()))
KEEPING = frozenset(map(root, ("keep", "stay", "remain", "leave", "preserve", "retain", "maintain", "hold", "wait")))
# To forbid one of these is to ask for the thing itself: "do not skip the tests".
FAILING = frozenset(map(root, ("skip", "break", "forget", "miss", "bypass", "violate", "deviate", "ignore", "lose")))
COMPOUNDS = frozenset(tuple(word.split("_")) for word in _GROUPS_OF if "_" in word)
BEGIN_COMPOUNDS = frozenset(compound[0] for compound in COMPOUNDS)


@lru_cache(maxsize=8192)
def are_alike(first: str, second: str) -> bool:
    """Whether two roots are synonyms, or forms of one word."""
    if first == second:
        return True
    is_like = not _GROUPS_OF.get(first, _NONE).isdisjoint(_GROUPS_OF.get(second, _NONE)) or _share_a_root(first, second)
    return is_like and not are_alternatives(first, second)


def are_opposite(first: str, second: str) -> bool:
    sides = _SIDES_OF.get(second, _NONE)
    if any(side ^ 1 in sides for side in _SIDES_OF.get(first, _NONE)):
        return True
    return _undoes(first, second) or _undoes(second, first)


def _undoes(word: str, other: str) -> bool:
    bases = (other, other.removeprefix("re"))
    return len(other) > 3 and any(word.startswith(start) and word[len(start) :] in bases for start in _UNDOING)


def are_alternatives(first: str, second: str) -> bool:
    ours, theirs = _MEMBERS_OF.get(first, _NONE), _MEMBERS_OF.get(second, _NONE)
    return not ours & theirs and any(_MEMBERS[one][0] == _MEMBERS[other][0] for one in ours for other in theirs)


def _share_a_root(first: str, second: str) -> bool:
    short, long = (first, second) if len(first) <= len(second) else (second, first)
    if len(short) < 4 or short[:4] != long[:4]:
        # German and Russian put prefixes on a root, and German joins nouns.
        return len(short) > 6 and short[1:-2] in long and not are_opposite(short, long)
    if long.endswith(("or", "er")) and short == f"{long[:-2]}e":
        return False  # An employer is not an employee.
    shared = next((index for index, letter in enumerate(short) if letter != long[index]), len(short))
    return shared == len(short) or shared >= max(5 if short.isascii() else 4, len(short) - 3)
