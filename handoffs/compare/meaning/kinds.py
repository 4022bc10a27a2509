"""The kinds of difference between a statement and its successor."""

from dataclasses import dataclass

from handoffs.compare.meaning.reading import Token


@dataclass(frozen=True)
class Difference:
    what: str  # a key of `WORDING`
    before: list[str]  # the words that show it, in each statement
    after: list[str]


WORDING = {
    "negation": "what it allows or forbids",
    "number": "a number",
    "unit": "a unit",
    "date": "a date",
    "name": "a name or a path",
    "limit": "the direction of a limit",
    "order": "the order",
    "exception": "an exception or a condition",
    "strength": "how binding it is",
    "scope": "its scope",
    "words": "what it is about",
}


def difference(what: str, before: list[Token], after: list[Token]) -> Difference:
    return Difference(what, texts(before), texts(after))


def texts(tokens: list[Token]) -> list[str]:
    return list(dict.fromkeys(token.text for token in tokens))
