"""Splits statements into sentences and clauses, and normalizes word order, without changing their meaning."""

from handoffs.compare.tokens import BE, BOUNDS, LINKS, NOT, PAST, PAUSE, is_number, plain, tidy
from handoffs.text import lazy_pattern

_SENTENCE_END = lazy_pattern(r"(;|。|(?<!\b[A-Za-z])(?<!\bvs)[.!?](?=\s)|\n[ \t]*+[-*•](?= ))")
_LEANS_BACK = lazy_pattern(
    r"(?i)\W*+(?:(?:unless|except|but|however|otherwise|or|else|until|provided|though|although|then|next|afterwards"
    r"|finally|instead|this|that|these|those|as long as|only (?:if|when|after|for|on|in)|not (?:if|when|for|on|in))\b"
    r"|(?:if|when|while|after|before|for|in|on)\b[^,:]*+$|\w++\W*+$|\W*+$|除非|但)"
)
_HEADING = lazy_pattern(
    r"(?i)[^:]{0,200}?\b(?:allow\w*|forbid\w*|not|never|no|if|when|unless|lifted|ignore|optional\w*|only|for|in|on"
    r"|either|following|avoid)\b[^:]{0,200}+:(?!\S)"
)
_AND = lazy_pattern(r"(?i)(,?\s(?:and|&)\s)")
_CONDITION = lazy_pattern(
    r"(?i)\b(?:if|unless|except|when|whenever|until|while|once|provided|but|or|either|between|both|then|before|after)\b"
)
_FRONTED = lazy_pattern(r"(?i)\W*+(?:for|in|on|during|with|without)\b")
_NEGATION = lazy_pattern(r"(?i)\b(?:not|no|never|cannot|without|avoid)\b|n't\b")
_ONLY = lazy_pattern(r"(?i)\bonly\b")
_OWN_RULE = lazy_pattern(r"(?i)\b(?:must|should|shall|always|never|not|don't|no|at most|at least|max|maximum)\b")
_LONGEST = 60


def sentences(text: str) -> list[str]:
    """Split at full stops and semicolons, but keep an exception with its rule and a list with its heading."""
    pieces = _SENTENCE_END.split(tidy(text))
    groups = [[pieces[0]]]
    headed = bool(_HEADING.match(pieces[0]))
    for mark, piece in zip(pieces[1::2], pieces[2::2], strict=True):
        if _LEANS_BACK.match(piece) or (headed and ":" not in piece):
            groups[-1] += [mark, piece]
        else:
            groups.append([piece])
            headed = bool(_HEADING.match(piece))
    return ["".join(group) for group in groups]


def clauses(sentence: str) -> tuple[list[str], bool]:
    """Split a sentence at "and".

    Return the clauses that are true on their own, and whether together they say everything that the sentence does, in
    any order.
    """
    pieces = _AND.split(sentence)
    if len(pieces) == 1 or _FRONTED.match(sentence) or _HEADING.match(sentence):
        return [sentence], True
    groups = [[pieces[0]]]
    limited, conditional = bool(_ONLY.search(pieces[0])), bool(_CONDITION.search(pieces[0]))
    for mark, piece in zip(pieces[1::2], pieces[2::2], strict=True):
        lone_word = len(piece.split()) < 2 or (len(groups[-1]) == 1 and len(groups[-1][0].split()) < 2)
        # "Only A and B" allows more than "only A", and "if A, B and C" promises less than "C".
        if conditional or lone_word or (limited and not _stands_alone(mark, piece)):
            groups[-1] += [mark, piece]
        else:
            groups.append([mark, piece])
            limited = False
        limited = limited or bool(_ONLY.search(piece))
        conditional = conditional or bool(_CONDITION.search(piece))

    standing, negated = [], False
    for index, group in enumerate(groups):
        clause = "".join(group[1:] if index else group)
        # "Never stop the job and delete its data" does not say to delete it.
        if not negated or _stands_alone(group[0], clause):
            standing.append(clause)
            negated = bool(_NEGATION.search(clause))
        elif conditional:
            return [], False
    if conditional:
        # In "A and B unless C" the exception may be for both.
        return standing[-1:], len(groups) == 1
    # A bare "and" may join two steps, or two objects of one verb.
    return standing, all(group[0].startswith(",") or _OWN_RULE.search("".join(group)) for group in groups[1:])


def _stands_alone(mark: str, clause: str) -> bool:
    return mark.startswith(",") or clause.lstrip()[:1].isupper() or bool(_OWN_RULE.search(clause))


def arranged(terms: list[str]) -> tuple[str, ...]:
    """Put terms in a canonical order where the order does not matter.

    Any other order is kept, since it may say who does what.
    """
    if len(terms) > _LONGEST:
        return tuple(plain(terms))
    terms = list(terms)
    while terms and terms[-1] == PAUSE:
        terms.pop()
    if terms and terms[0] in LINKS and terms.count(PAUSE) == 1:
        pause = terms.index(PAUSE)
        # A leading condition covers both halves of "A and B", but a trailing one may not, so it is not moved then.
        if "and" not in terms[pause:]:
            terms = terms[pause + 1 :] + terms[:pause]
    return tuple(_direction(_bound(plain(_list(_active(terms))))))


def _active(terms: list[str]) -> list[str]:
    """Turn passive voice into active: "the report is checked by Ann" becomes "Ann checks the report"."""
    for at, term in enumerate(terms):
        if term != PAST:
            continue
        subject, verb, rest = terms[: at - 1], terms[at - 1], terms[at + 1 :]
        has_agent = rest[:1] == ["by"]
        if not has_agent and BE not in subject[-2:]:
            continue
        if {"and", "or", "if", "unless", "when", "before", "after", "only", PAUSE} & set(subject):
            break
        # In "do not use files that are signed", the "not" belongs to another verb.
        if {NOT, "may"} & set(subject[:-2]) or (subject[:1] == [NOT] and len(subject) > 1):
            break
        mood = [word for word in subject if word in (NOT, "may")]
        subject = [word for word in subject if word not in (NOT, "may", BE)]
        agent: list[str] = []
        if has_agent:
            end = next((index for index, word in enumerate(rest) if index and word in LINKS), len(rest))
            agent, rest = rest[1:end], rest[end:]
        return [*agent, *mood, verb, *subject, *rest]
    return terms


def _list(terms: list[str]) -> list[str]:
    """Sort a trailing list of single words, as in "in French, German and English"."""
    if len(terms) < 4 or terms[-2] not in ("and", "or"):
        return terms
    start = len(terms) - (4 if terms[-3] == PAUSE else 3)
    while start > 2 and terms[start - 1] == PAUSE:
        start -= 2
    items = plain([*terms[start:-2], terms[-1]])
    if start < 1 or "order" in terms or any(is_number(item) or item == NOT for item in items):
        return terms
    return [*terms[:start], terms[-2], *sorted(items)]


def _bound(terms: list[str]) -> list[str]:
    """Move a bound such as "at most" to the front if there is only one number that it can refer to."""
    numbers = [term for term in terms if is_number(term)]
    bounds = [term for term in terms if term in BOUNDS]
    if len(numbers) != 1 or len(bounds) != 1 or not bounds[0].isalpha():
        return terms
    rest = [term for term in terms if term != bounds[0]]
    return bounds + (sorted(rest) if len(rest) == 2 else rest)


def _direction(terms: list[str]) -> list[str]:
    """Reorder "to B from A" as "from A to B"."""
    if terms.count("to") == terms.count("from") == 1:
        to, source = terms.index("to"), terms.index("from")
        if to < source and not ({NOT, "only", *LINKS} - {"to", "from"}) & set(terms[to:]):
            return terms[:to] + terms[source:] + terms[to:source]
    return terms
